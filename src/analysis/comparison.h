/*
 * comparison.h: pairs the functions of two traces, which may be of different builds.
 * A name is enough unless either trace has it twice; then the parameters, the module and the source
 * file tell them apart, in that order. Those that are still alike are added up.
 */
#pragma once

#include "trace/trace.h"

enum side {
	OLD,
	NEW,
	SIDES
};

enum {
	MAX_FIGURES = 4
};

struct change {
	char *name;
	const char *module, *file; /* the new trace's, if it has the function; `file` may be NULL */
	bool is_in[SIDES];
	uint64_t figures[SIDES][MAX_FIGURES];
};

struct comparison;

struct comparison *comparison_new(void);
void comparison_free(struct comparison *comparison);
DEFINE_AUTO(comparison)

/* `trace` must outlive the comparison. The old trace's functions come first. */
void comparison_add(struct comparison *comparison, enum side side, const struct trace *trace,
                    const struct trace_function *function, const uint64_t figures[MAX_FIGURES]);

/* A new array of struct change, in no order. */
GPtrArray *comparison_changes(struct comparison *comparison);
