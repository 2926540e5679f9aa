/* text.h: an event's values as text. What is appended is escaped. */
#pragma once

#include "events/type.h"

/* What printf would have made of a marker, and any one value without quotes. Neither is escaped. */
char *message_of(const struct event_type *type, const struct value *values);
char *value_text(const struct field *field, struct value value);

/* For people: ` fd=3 path="a"`, or a space and a marker's message. */
void append_fields(GString *out, const struct event_type *type, const struct value *values);

/* One of those values. */
void append_field_value(GString *out, const struct field *field, struct value value);

/* An object. A marker also gets "message", and a span "span": "begin" or "end". */
void append_fields_json(GString *out, const struct event_type *type, const struct value *values);
