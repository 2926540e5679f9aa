/* stubs.h: writes the stubs and patches that carry a survey out. */
#pragma once

#include "plan/builder.h"
#include "plan/survey.h"

/* What an import leads to in one process. */
struct library_call {
	const struct function *function;
	bool is_selected;
};

/* `calls` has an entry for each import, NULL if it is no library call. It may be NULL itself. */
void write_stubs(struct builder *builder, const struct survey *survey,
                 const struct library_call *const *calls);

/* The part of that which probes in other modules need. */
void describe_callers(struct builder *builder, const struct survey *survey);
