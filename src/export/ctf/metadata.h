/* metadata.h: the text that tells a reader how streams.c lays out packets and events. */
#pragma once

#include "trace/trace.h"

/* Event classes. One for each type of event follows. */
enum {
	CLASS_ENTRY,
	CLASS_EXIT,
	FIRST_EVENT_CLASS
};

void ctf_start_metadata(GString *metadata, const struct trace *trace);

/* `type` is NULL for an entry that has no arguments. */
void ctf_declare_class(GString *text, uint32_t class, const struct event_type *type,
                       bool has_stack);

/* Any other field takes 64 bits. */
static inline bool ctf_is_text(const struct field *field)
{
	return type_has_data(field->type) || field->labels;
}
