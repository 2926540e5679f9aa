/* options.h: the one parser of command lines. It also answers --help. */
#pragma once

#include "base/auto.h"
#include "cli/command.h"
#include "present/table.h"

/* The comments give the type of the target, which keeps its value if the option is absent. */
enum option_kind {
	OPTION_FLAG,   /* bool */
	OPTION_TEXT,   /* const char *, which lasts as long as the process */
	OPTION_LIST,   /* GStrv, NULL at first and the caller's to free; repeatable */
	OPTION_COUNT,  /* uint64_t */
	OPTION_TIME,   /* uint64_t, in ns */
	OPTION_SIZE,   /* uint64_t, in bytes */
	OPTION_PID,    /* pid_t; the id of a thread stands for its process */
	OPTION_CHOICE, /* an enum: the place of the word in `value`, as in "exact|tick" */
};

struct option_spec {
	const char *name;
	char letter; /* or 0 */
	enum option_kind kind;
	void *target;
	const char *value; /* what --help calls it; NULL for a flag */
	const char *help;  /* also for the manual page and completions; NULL hides the option */
};

#define FORMAT_OPTION(target)                                                                      \
	{                                                                                          \
		"format", 0, OPTION_CHOICE, (target), "table|json|csv", "How to print (table)"     \
	}

#define SESSION_OPTION(target)                                                                     \
	{                                                                                          \
		"pid", 'p', OPTION_PID, (target), "PID",                                           \
			"A traced process, or the probewire that traces it"                        \
	}

#define PID_OPTION(target)                                                                         \
	{                                                                                          \
		"pid", 'p', OPTION_PID, (target), "PID", "Attach to this running process"          \
	}

struct options;

struct options *options_new(const struct command *command);
void options_free(struct options *options);
DEFINE_AUTO(options)

/* Copies `specs`, up to one with no name. */
void options_add(struct options *options, const struct option_spec *specs);

/*
 * Fills in the targets and returns the operands, which last as long as `options`; or NULL with
 * ERROR_USAGE. On --help it prints the help and exits.
 */
char **options_parse(struct options *options, char **words, GError **error);

/* For a number whose absence must be told from a 0. */
#define ABSENT UINT64_MAX

/* Turns ABSENT into the 0 that stands for it, after refusing a 0 or the like that was typed. */
bool option_check_least(uint64_t *value, uint64_t least, const char *rule, GError **error);
