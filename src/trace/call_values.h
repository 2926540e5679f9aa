/*
 * call_values.h: what --args and --stack recorded of a call, kept for as long as the call is open.
 */
#pragma once

#include "events/type.h"

struct call_fields {
	const struct event_type *type; /* NULL if there are none */
	struct value *values;
	size_t room; /* in bytes, for the values and their data */
};

struct call_values {
	struct call_fields arguments;
	struct call_fields result; /* known only when the call ends */
	uint32_t stack;            /* of its callers, for whole_stack_frames(); or 0 */
};

/* One thread's, by depth. Starts as zeros. */
struct value_store {
	GPtrArray *levels;
	size_t bytes;
};

/*
 * Those for the call at `depth`, which stay where they are. Unless it `keeps` them, they are none.
 */
struct call_values *value_store_at(struct value_store *store, size_t depth, bool keeps);

/* Copies `values`, and their data, to the member of `call` that the type's kind names. */
void value_store_put(struct value_store *store, struct call_values *call,
                     const struct event_type *type, const struct value *values);

/* A copy that lasts, of values that may be NULL. */
struct call_values *call_values_copy(const struct call_values *values);
void call_values_free(void *values);

void value_store_clear(struct value_store *store);

/* The result, or else the arguments; NULL if `values` is, or has none. */
static inline const struct call_fields *call_fields_of(const struct call_values *values,
                                                       bool is_result)
{
	if (G_LIKELY(!values))
		return NULL;

	const struct call_fields *fields = is_result ? &values->result : &values->arguments;

	return fields->type ? fields : NULL;
}
