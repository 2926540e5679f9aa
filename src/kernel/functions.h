/* functions.h: the functions of the running kernel and its modules that a selection names. */
#pragma once

#include "kernel/symbols.h"

struct kernel_function {
	/* Under the name that was asked for. Its id is 1 + its index, its address an offset. */
	struct function function;
	const struct kernel_symbol *names; /* all that it has */
	uint32_t name_count;
	bool has_namesake;  /* so a name does not tell the kernel which function is meant */
	bool is_named;      /* by a glob without wildcards */
	bool is_entry_only; /* its return needs no hook */
	uint32_t cookie;    /* for the BPF programs; at first its index */

	const char *method; /* by which it is hooked, or would be */
	const char *reason; /* why it cannot be; or NULL */
};

/* What is taken if the selection names nothing. */
enum kernel_default {
	KERNEL_SYSTEM_CALLS,
	KERNEL_EVERYTHING,
};

/* An array of struct kernel_function. `symbols` must last as long as it and the planner. */
GArray *kernel_functions_select(const struct kernel_symbols *symbols, struct planner *planner,
                                enum kernel_default fallback);

static inline struct kernel_function *kernel_function_at(const GArray *functions, size_t index)
{
	return &g_array_index(functions, struct kernel_function, index);
}

/* Gives a reason to each that ftrace does not offer. It takes the kernel a while to list those. */
bool kernel_functions_check(const struct kernel_symbols *symbols, GArray *functions,
                            GError **error);
