#include "record/field_runs.h"

#include "record/fields.h"

enum {
	READ_AHEAD = 1024 /* bytes */
};

static bool may_cut_short(const struct scribe *scribe)
{
	return scribe->keeps_all && scribe->encoder && !scribe->waits && !scribe->fresh_notes &&
	       scribe->overhead.filtered_probes == scribe->overhead_written.filtered_probes &&
	       scribe->overhead.paused_ticks == scribe->overhead_written.paused_ticks;
}

/* What is known of the events that have one word. */
struct pattern {
	uint64_t word;
	const struct event_type *type;
	uint32_t id;
	size_t places;
	bool is_numbers; /* and its payload has room for them all */
};

static bool learn(struct pattern *pattern, struct recording *recording, struct event event)
{
	bool is_fields =
		event_kind(event.word) == EVENT_DATA && data_type(event.word) == DATA_FIELDS;
	const struct event_entry *entry = is_fields ? fields_entry(recording, event) : NULL;

	if (!entry || entry->filters || kind_is_of_call(entry->type->kind))
		return false;
	*pattern = (struct pattern){ event.word, entry->type, entry->id,
		                     1 + payload_size(event.word) / EVENT_SIZE,
		                     entry->type->field_count * sizeof(uint64_t) <=
		                             payload_size(event.word) };
	for (size_t i = 0; i < entry->type->field_count; i++)
		pattern->is_numbers &= !type_has_data(entry->type->fields[i].type);
	return true;
}

/* Returns the end of what it wrote, or NULL for nonsense. */
static inline uint8_t *put_payload(uint8_t *out, struct recent_values *recent,
                                   const struct pattern *pattern, const struct event *payload)
{
	struct value values[PWIRE_MAX_FIELDS];

	out = put_varint(out, pattern->id);
	if (!pattern->is_numbers)
		return fields_read(bytes_of(payload, payload_size(pattern->word)), pattern->type,
		                   values)
		               ? put_values(out, recent, pattern->id, pattern->type, values)
		               : NULL;
	for (size_t i = 0, count = pattern->type->field_count; i < count; i++)
		out = put_number(out, recent_value(recent, pattern->id, i),
		                 ((const volatile uint64_t *)payload)[i]);
	return out;
}

size_t take_field_run(struct scribe *scribe, const struct event *events, size_t count,
                      uint64_t deadline)
{
	if (!may_cut_short(scribe))
		return 0;

	struct encoder *encoder = scribe->encoder;
	struct pens pens = encoder->pens;
	uint8_t *pen = encoder->field_pen, *full = encoder->fields + FIELDS_PER_BLOCK;
	struct pattern pattern = { 0 };
	uint64_t time = scribe->written;
	size_t taken = 0;

	for (size_t room = encoder_room(encoder); taken < count && room > 0 && pen <= full;
	     room--) {
		struct event event = event_read_once(&events[taken]);

		__builtin_prefetch((const void *)((uintptr_t)&events[taken] + READ_AHEAD));
		if ((!pattern.type || event.word != pattern.word) &&
		    !learn(&pattern, scribe->recording, event))
			break;
		if (event.time < time || event.time > deadline || pattern.places > count - taken)
			break;

		uint8_t *end = put_payload(pen, &encoder->recent, &pattern, &events[taken + 1]);

		if (!end)
			break;
		pen = end;
		pens_put(&pens, OP_EVENT, event.time - time);
		time = event.time;
		taken += pattern.places;
	}
	encoder->fired += pens.ops - encoder->pens.ops;
	encoder->pens = pens;
	encoder->field_pen = pen;
	scribe->written = time;
	return taken;
}
