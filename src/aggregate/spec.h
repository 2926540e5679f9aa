/* spec.h: `NAME [bits B] [start X] [end Y] [key FIELD] [value FIELD]`, as --trace takes it. */
#pragma once

#include "events/type.h"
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
	char *text; /* as it was typed */
	char *name;
	unsigned bits;
	struct point start, end;
	char *key, *end_key; /* the same, unless it reads `key START=END` */
	char *value;
	bool is_per_function;
};

/* An array of struct spec, from texts that may be NULL. Puts their points into `selection`. */
GArray *specs_parse(char **texts, struct selection *selection, GError **error);

/* Frees what that put there. */
void specs_clear_selection(struct selection *selection);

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

/* The index of the field that a `key` or `value` names; -1 if there is none that suits. */
int spec_find_field(const struct event_type *type, const char *name, bool is_key, GError **error);
