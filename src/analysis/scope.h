/*
 * scope.h: the part of a trace that the user asked to see, as a cursor.
 * A scope only hides calls: those that it shows have the same times as without it.
 */
#pragma once

#include "trace/cursor.h"

/* The lists are of globs, and may be NULL. */
struct scope {
	GStrv functions, excluded, under;
	GStrv threads, processes; /* by id or by name */
	GStrv slowest;            /* see slowest.h */
	uint64_t depth;
	uint64_t since_ns, until_ns; /* from the start of the trace */
	bool is_raw;
};

#define WHOLE_SCOPE ((struct scope){ .depth = UINT64_MAX, .until_ns = UINT64_MAX })

void scope_clear(struct scope *scope);

/* On the trace's clock. */
uint64_t scope_until_ns(const struct scope *scope, const struct trace *trace);

/* A glob that matches nothing is mentioned on standard error. */
struct cursor *scope_cursor(const struct scope *scope, struct trace *trace, enum event_order order,
                            void (*on_progress)(double share));

/* The same for a view that walks more than once: its cursors' options, by thread. */
struct cursor_options scope_options(const struct scope *scope, struct trace *trace);
void scope_options_clear(struct cursor_options *options);

/* A new array that says, by function, whether any of `globs` matches it. */
bool *match_functions(struct trace *trace, GStrv globs);
