/* fields.h: the source of events with typed fields: tracepoints, markers and USDT probes. */
#pragma once

#include "events/table.h"
#include "record/source.h"

extern const struct event_source fields_source;

/* The type that a data event names, which the trace then knows; or NULL. */
const struct event_entry *fields_entry(struct recording *recording, struct event event);

/* False for nonsense. The values point into `payload`. */
bool fields_read(struct bytes payload, const struct event_type *type, struct value *values);

/* Unless a filter rejects it. */
void fields_write(struct scribe *scribe, const struct event_entry *entry,
                  const struct value *values, uint64_t time);

/* Follows an OP_EVENT. */
static inline void fields_put(struct encoder *encoder, const struct event_entry *entry,
                              const struct value *values)
{
	encoder->field_pen = put_values(put_varint(encoder->field_pen, entry->id), &encoder->recent,
	                                entry->id, entry->type, values);
}
