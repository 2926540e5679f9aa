#include "record/fields.h"

#include "base/lock.h"
#include "protocol/capture.h"
#include "record/call_notes.h"

struct fields {
	struct trace_writer *writer;
	const struct event_table *table;
	GMutex lock;
	_Atomic uint32_t defined; /* the types that the trace knows */
};

static void *open_fields(struct recording *recording)
{
	struct fields *fields = g_new0(struct fields, 1);

	fields->writer = recording->writer;
	fields->table = planner_events(recording->planner);
	return fields;
}

static void define_types(struct fields *fields, uint32_t last)
{
	LOCKED(&fields->lock);

	for (; fields->defined <= last; fields->defined++)
		trace_write_record(fields->writer, RECORD_EVENT_TYPE, "ub",
		                   (uint64_t)fields->defined,
		                   event_table_get(fields->table, fields->defined)->packed);
}

const struct event_entry *fields_entry(struct recording *recording, struct event event)
{
	struct fields *fields = recording->sources[DATA_FIELDS];
	const struct event_entry *entry = event_table_get(fields->table, event_value(event.word));

	if (entry && G_UNLIKELY(entry->id >= fields->defined))
		define_types(fields, entry->id);
	return entry;
}

bool fields_read(struct bytes payload, const struct event_type *type, struct value *values)
{
	struct bytes words = take_bytes(&payload, type->field_count * sizeof(uint64_t));
	size_t data_size = 0;

	for (size_t i = 0; i < type->field_count && !payload.overrun; i++) {
		values[i].word = ((const volatile uint64_t *)words.at)[i];
		if (type_has_data(type->fields[i].type)) {
			values[i].data = take_bytes(&payload, value_size(values[i])).at;
			data_size += value_size(values[i]);
		}
	}
	return !payload.overrun && data_size <= MAX_FIELDS_SIZE;
}

void fields_write(struct scribe *scribe, const struct event_entry *entry,
                  const struct value *values, uint64_t time)
{
	if ((entry->filters && !event_entry_passes(entry, values)) ||
	    (scribe->recording->options->selection.wanted && !scribe->wanted)) {
		scribe->overhead.filtered_probes++;
		return;
	}
	if (G_UNLIKELY(scribe->fresh_notes))
		call_notes_write_for_event(scribe, stack_subject(entry->id), time);

	struct encoder *encoder = scribe_event(scribe, OP_EVENT, time);

	fields_put(encoder, entry, values);
	encoder->fired++;
}

static bool take_fields(G_GNUC_UNUSED void *state, G_GNUC_UNUSED void **own, struct scribe *scribe,
                        struct event event, struct bytes payload)
{
	const struct event_entry *entry = fields_entry(scribe->recording, event);
	struct value values[PWIRE_MAX_FIELDS];

	if (!entry || kind_is_of_call(entry->type->kind) ||
	    !fields_read(payload, entry->type, values))
		return false;
	fields_write(scribe, entry, values, event.time);
	return true;
}

const struct event_source fields_source = {
	.open = open_fields,
	.take = take_fields,
	.free = g_free,
};
