/* selector.h: applies a selection's globs to names, and remembers which of them ever matched. */
#pragma once

#include "plan/arguments/request.h"
#include "plan/planner.h"

enum glob_role {
	GLOB_FUNCTION,
	GLOB_EXCLUDED,
	GLOB_WANTED,
	GLOB_LIBRARY,
	GLOB_VALUES,
	GLOB_STACK,
	GLOB_MEASURED,
	GLOB_TRIGGER,
};

struct glob {
	char *text;   /* as typed */
	char *name;   /* the part before any "@" */
	char *module; /* the part after it, or NULL */
	enum glob_role role;
	bool is_literal;
	bool is_identifier; /* so a symbol that it matches holds it as it is, even a mangled one */
	bool is_negated; /* by a "!": it takes back what earlier globs of its role have matched */
	bool adds_function; /* --args or --stack names one that -f or -e may have left out */
	struct value_request *values; /* of a GLOB_VALUES */
	uint64_t slow_ns;             /* of a GLOB_TRIGGER */
	bool has_matched;
};

struct selector {
	GArray *globs;
	/*
	 * Their indexes. Where many are plain names, those are looked up, and only the rest tried.
	 */
	GArray *tried;
	GHashTable *by_name; /* of GArray; or NULL */
	bool selects_all;
	bool has_literals; /* among the globs that select */
	bool no_libcalls, no_functions, hears_deaths;
	const char *option, *event_option; /* what the user typed for functions, and for events */
};

/* Which globs may select a name. */
enum reach {
	REACH_ALL,      /* in a traced module, or a call from one */
	REACH_EXPORTED, /* in a system library: those without wildcards */
	REACH_HIDDEN,   /* the same, if they also name the module */
};

/* What the globs say about a function's names, taken together. */
struct verdict {
	bool is_included, is_excluded, is_wanted;
	bool wants_stack, is_measured;
	struct value_request *values;
	uint64_t globs, slow_ns; /* as in struct function */
	const char *named_as;    /* the name that a glob without wildcards selected, or NULL */

	/* The selector's own: 1 + the last -f and --notrace that matched, negative for a "!". */
	int last_function, last_excluded;
	bool is_implied; /* it is included whatever -f says */
};

struct selector *selector_new(const struct selection *selection);
void selector_free(struct selector *selector);

/* Adds to `verdict`, which starts as zeros. */
void selector_judge(struct selector *selector, const struct module *module, const char *symbol,
                    enum reach reach, struct verdict *verdict);

static inline bool verdict_records(const struct verdict *verdict)
{
	return verdict->is_included && !verdict->is_excluded;
}

static inline bool verdict_selects(const struct verdict *verdict)
{
	return verdict_records(verdict) || verdict->is_measured;
}

/* Fills in what `verdict` says of a function. */
void verdict_apply(const struct verdict *verdict, struct function *function);

/* Whether it can select no function at all. */
bool selector_is_empty(const struct selector *selector);

/* Whether --lib names the module. */
bool selector_opens(struct selector *selector, const struct module *module);

/* Whether a NAME@MODULE with no wildcard in NAME, or a MODULE+0xOFFSET, points into it. */
bool selector_points_into(const struct selector *selector, const struct module *module);

bool glob_matches_symbol(const struct glob *glob, const char *symbol);

/* A pattern that starts with "!" matches all the others. */
bool matches_module(const char *pattern, const struct module *module);
