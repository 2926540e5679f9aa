/* spec.h: `NAME [bits B] [start X] [end Y] [key FIELD] [value FIELD]`, as --trace takes it. */
#pragma once

#include "plan/planner.h"

enum {
	DEFAULT_BITS = 3
};

/* A function or a tracepoint. */
struct point {
	char *text; /* NULL if there is none */
	bool is_tracepoint;
	uint64_t glob; /* a function's bit in function.globs */
};

struct spec {
	char *name;
	unsigned bits;
	struct point start, end;
	char *key, *value;
	bool is_per_function;
};

/* An array of struct spec, from texts that may be NULL. Puts their points into `selection`. */
GArray *specs_parse(char **texts, struct selection *selection, GError **error);

static inline bool spec_times_calls(const struct spec *spec)
{
	return !spec->end.text && !spec->start.is_tracepoint && !spec->value;
}

/* Whether its `value` is an argument or the result of a function. */
static inline bool spec_samples_calls(const struct spec *spec)
{
	return !spec->end.text && !spec->start.is_tracepoint && spec->value;
}

/* `name` is "provider:name". */
bool point_is_tracepoint_named(const struct point *point, const char *name);
