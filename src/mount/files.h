/*
 * files.h: what the mounted files are. None keeps any state of the tracing: each read and write
 * becomes a command to the session.
 */
#pragma once

#include <sys/stat.h>

#include "mount/follower.h"
#include "session/control/client.h"

struct remote {
	const struct control_address *address;
	int cancel; /* readable after Ctrl-C, which must not wait for a session that is stopped */
	struct follower *follower;
	GQueue failures; /* the messages of the last few, for error_log */
};

/* A file or folder, and which of its kind it is. */
struct node {
	const struct file *file;
	const char *subject; /* such as the name of an event; interned, or NULL */
};

struct entry {
	const char *name; /* interned */
	struct node node;
};

typedef bool file_reader(struct remote *remote, const char *subject, GString *text, GError **error);

/* A table of these ends with a NULL name. Any function may be NULL. */
struct file {
	const char *name;
	file_reader *read;
	/* Gets each line that is not blank, without the spaces around it. */
	bool (*write_line)(struct remote *remote, const char *subject, const char *line,
	                   GError **error);
	/* For a list: `replaces` is set once, perhaps with no words, if it was opened with ">". */
	bool (*write_words)(struct remote *remote, char **words, bool replaces, GError **error);
	bool is_pipe;

	/* A folder has `children`, with its own subject, and the entries that `list` adds. */
	const struct file *children;
	bool (*list)(struct remote *remote, const char *subject, GArray *entries, GError **error);
};

extern const struct file root_folder;
extern const struct file event_files[], kstats_files[], kmemtrace_files[];

bool list_providers(struct remote *remote, const char *subject, GArray *entries, GError **error);
bool list_histograms(struct remote *remote, const char *subject, GArray *entries, GError **error);
file_reader read_available_events, read_set_event;
bool write_set_event(struct remote *remote, char **words, bool replaces, GError **error);

mode_t file_mode(const struct file *file);

/* Of struct entry; NULL on failure. */
GArray *list_folder(struct remote *remote, struct node folder, GError **error);
void add_entry(GArray *entries, const char *name, const struct file *file, const char *subject);

/* Appends the reply to `text`, unless that is NULL. */
bool ask(struct remote *remote, const char *const *words, GString *text, GError **error);
#define ASK(remote, text, error, ...)                                                              \
	ask(remote, (const char *[]){ __VA_ARGS__, NULL }, text, error)

/* The lines of the reply; none if this kind of session lacks the command. NULL on failure. */
GStrv ask_for_lines(struct remote *remote, const char *command, const char *operand,
                    GError **error);

/* What `status` says of `key`, or else `otherwise`. NULL on failure. */
char *ask_for_status(struct remote *remote, const char *key, const char *otherwise, GError **error);

/* As the kernel reads a number. */
bool parse_switch(const char *line, uint64_t most, bool *on, GError **error);

void log_failure(struct remote *remote, const struct file *file, const GError *error);
