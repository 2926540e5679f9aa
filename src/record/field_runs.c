#include "record/field_runs.h"

#include "record/calls/shortcut.h"
#include "record/fields.h"

/* What is known of the data events that have one word. */
struct pattern {
	uint64_t word;
	const struct event_type *type;
	uint32_t id, field_count;
	size_t places;
	bool is_numbers; /* as they will be written, and its payload has room for them all */
};

/* No data event has its word. */
#define NO_PATTERN ((struct pattern){ .word = EVENT_ENTRY })

static bool learn(struct pattern *pattern, struct recording *recording, struct event event,
                  enum data_type wanted)
{
	const struct event_entry *entry =
		data_type(event.word) == wanted ? fields_entry(recording, event) : NULL;
	bool is_of_call = wanted == DATA_CALL;

	if (!entry || entry->filters || kind_is_of_call(entry->type->kind) != is_of_call)
		return false;

	const struct event_type *type = entry->type;
	size_t size = payload_size(event.word);

	*pattern = (struct pattern){ event.word,
		                     type,
		                     entry->id,
		                     type->field_count,
		                     1 + size / EVENT_SIZE,
		                     (is_of_call + type->field_count) * sizeof(uint64_t) <= size };
	for (size_t i = 0; i < type->field_count; i++)
		pattern->is_numbers &= !type_has_data(type->fields[i].type) &&
		                       !(is_of_call && type->fields[i].type == PWIRE_TYPE_FLOAT);
	return true;
}

static inline bool recognise(struct pattern *pattern, struct recording *recording,
                             struct event event, enum data_type wanted)
{
	return event_kind(event.word) == EVENT_DATA &&
	       (G_LIKELY(event.word == pattern->word) || learn(pattern, recording, event, wanted));
}

/* These two return the end of what they wrote. */
static inline uint8_t *put_numbers(uint8_t *out, struct recent_values *recent,
                                   const struct pattern *pattern, const volatile uint64_t *numbers)
{
	uint32_t id = pattern->id;
	size_t count = pattern->field_count;

	out = put_varint(out, id);
	for (size_t i = 0; i < count; i++)
		out = put_number(out, recent_value(recent, id, i), numbers[i]);
	return out;
}

/* NULL for nonsense. */
static inline uint8_t *put_payload(uint8_t *out, struct recent_values *recent,
                                   const struct pattern *pattern, const void *payload)
{
	struct value values[PWIRE_MAX_FIELDS];

	if (pattern->is_numbers)
		return put_numbers(out, recent, pattern, payload);
	if (!fields_read(bytes_of(payload, payload_size(pattern->word)), pattern->type, values))
		return NULL;
	return put_values(put_varint(out, pattern->id), recent, pattern->id, pattern->type, values);
}

size_t take_field_run(struct scribe *scribe, const struct event *events, size_t count,
                      uint64_t deadline)
{
	struct leeway leeway;

	if (scribe->fresh_notes || !find_leeway(scribe, deadline, &leeway))
		return 0;

	struct encoder *encoder = scribe->encoder;
	struct pens pens = encoder->pens;
	uint8_t *pen = encoder->field_pen, *full = encoder->fields + FIELDS_PER_BLOCK;
	struct pattern pattern = NO_PATTERN;
	uint64_t time = scribe->written;
	size_t taken = 0;

	for (size_t room = encoder_room(encoder); taken < count && room > 0 && pen <= full;
	     room--) {
		struct event event = event_read_once(&events[taken]);

		read_ahead(&events[taken]);
		if (!recognise(&pattern, scribe->recording, event, DATA_FIELDS) ||
		    !leeway_allows(leeway, time, event.time) || pattern.places > count - taken)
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

size_t take_noted_run(struct pairing *pairing, const struct event *events, size_t count,
                      uint64_t deadline)
{
	struct scribe *scribe = &pairing->scribe;
	struct leeway leeway;

	if (scribe->fresh_notes || !find_leeway(scribe, deadline, &leeway) || !reserve_run(scribe))
		return 0;

	struct encoder *encoder = scribe->encoder;
	const _Atomic uint32_t *codes = catalog_plain_codes(scribe->recording->catalog);
	struct frame *top = scribe->stack.top;
	const struct frame *root = root_of(pairing);
	struct pens pens = encoder->pens;
	uint8_t *pen = encoder->field_pen, *full = encoder->fields + FIELDS_PER_BLOCK;
	/* The types of a function's arguments and result mostly have neighbouring ids. */
	struct pattern patterns[2] = { NO_PATTERN, NO_PATTERN };
	uint64_t time = scribe->written;
	const struct event *next = events, *end = events + count;
	size_t done = 0, most = MIN(encoder_room(encoder) / 2, PLAIN_RUN);

	for (; done < most && next < end && pen <= full; done++) {
		struct event note = event_read_once(next);
		struct pattern *pattern = &patterns[event_value(note.word) % 2];
		size_t places = 1 + payload_size(note.word) / EVENT_SIZE;

		read_ahead(next);
		if (!recognise(pattern, scribe->recording, note, DATA_CALL) ||
		    !pattern->is_numbers || places >= (size_t)(end - next))
			break;

		const volatile uint64_t *payload = (const void *)(next + 1);
		struct event event = event_read_once(next + places);
		size_t kind = event_kind(event.word);
		uint32_t code =
			atomic_load_explicit(&codes[event_site(event.word)], memory_order_acquire);

		if (!is_plain(top, root, event.word) || !code || *payload != event.word - kind ||
		    (pattern->type->kind == KIND_RESULT) != kind ||
		    !leeway_allows(leeway, time, event.time))
			break;
		pen = put_numbers(pen, &encoder->recent, pattern, payload + 1);
		pens_put(&pens, OP_EVENT, event.time - time);
		pens_put(&pens, code & by_kind.code_mask[kind], 0);
		time = event.time;
		top = follow_plainly(top, event);
		next += places + 1;
	}
	encoder->pens = pens;
	encoder->field_pen = pen;
	end_run(scribe, done, top, time);
	return next - events;
}
