#include "record/call_notes.h"

#include "protocol/capture.h"
#include "record/fields.h"

enum note_kind {
	NOTE_STACK, /* has no entry, and one value */
	NOTE_ARGUMENTS,
	NOTE_RESULT,
	NOTE_KINDS
};

/* One that is kept ends with its data. */
struct call_note {
	uint64_t call; /* the word of its entry */
	const struct event_entry *entry;
	size_t data_size;
	struct value values[PWIRE_MAX_FIELDS];
	uint8_t data[PWIRE_MAX_FIELDS * MAX_CAPTURED_TEXT];
};

/* The runtime has no use of the registers that could do this. */
static uint64_t widen_float(uint32_t bits)
{
	float narrow;
	uint64_t word;

	memcpy(&narrow, &bits, sizeof(narrow));
	memcpy(&word, &(double){ narrow }, sizeof(word));
	return word;
}

/* Moves the strings into the note. False if one is too long. */
static bool gather_data(struct call_note *note)
{
	const struct event_type *type = note->entry->type;

	note->data_size = 0;
	for (size_t i = 0; i < type->field_count; i++) {
		struct value *value = &note->values[i];

		if (!type_has_data(type->fields[i].type))
			continue;
		if (value_size(*value) > MAX_CAPTURED_TEXT)
			return false;
		value->data = memcpy(note->data + note->data_size, value->data, value_size(*value));
		note->data_size += value_size(*value);
	}
	return true;
}

static bool read_note(struct call_note *note, const uint8_t *start, const uint8_t *end)
{
	const struct event_type *type = note->entry->type;
	bool is_plain = type->field_count * sizeof(uint64_t) <= (size_t)(end - start);

	/* The short cut for numbers that are as they will be written. */
	note->data_size = 0;
	for (size_t i = 0; is_plain && i < type->field_count; i++) {
		note->values[i].word = ((const volatile uint64_t *)start)[i];
		is_plain = type->fields[i].type < PWIRE_TYPE_FLOAT;
	}
	if (is_plain)
		return true;
	if (!fields_read(bytes_of(start, end - start), type, note->values))
		return false;
	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].type == PWIRE_TYPE_FLOAT)
			note->values[i].word = widen_float(note->values[i].word);
	return gather_data(note);
}

static struct call_note *open_note(struct scribe *scribe, enum note_kind kind)
{
	if (G_UNLIKELY(!scribe->notes))
		scribe->notes = g_new0(struct call_note, NOTE_KINDS);
	scribe->fresh_notes &= ~(1U << kind);
	return &scribe->notes[kind];
}

void call_notes_take_stack(struct scribe *scribe, uint64_t subject, uint32_t stack)
{
	struct call_note *note = open_note(scribe, NOTE_STACK);

	note->call = subject;
	note->values->word = stack;
	scribe->fresh_notes |= (stack != 0) << NOTE_STACK;
}

static bool take_note(G_GNUC_UNUSED void *state, G_GNUC_UNUSED void **own, struct scribe *scribe,
                      struct event event, struct bytes payload)
{
	const struct event_entry *entry = fields_entry(scribe->recording, event);

	if (!entry || !kind_is_of_call(entry->type->kind) || bytes_left(&payload) == 0)
		return false;

	enum note_kind kind = entry->type->kind == KIND_RESULT ? NOTE_RESULT : NOTE_ARGUMENTS;
	struct call_note *note = open_note(scribe, kind);

	memcpy(&note->call, payload.at, sizeof(note->call));
	payload.at += sizeof(note->call);
	note->entry = entry;
	if (!read_note(note, payload.at, payload.end))
		return false;
	scribe->fresh_notes |= 1U << kind;
	return true;
}

const struct event_source call_notes_source = { .take = take_note };

static const struct call_note *fresh_note(const struct scribe *scribe, enum note_kind kind,
                                          uint64_t word)
{
	return scribe->fresh_notes & 1U << kind && scribe->notes[kind].call == word
	               ? &scribe->notes[kind]
	               : NULL;
}

bool call_notes_reject(const struct scribe *scribe, uint64_t word)
{
	const struct call_note *note = fresh_note(scribe, NOTE_ARGUMENTS, word);

	return note && note->entry->filters && !event_entry_passes(note->entry, note->values);
}

bool call_notes_reject_result(const struct scribe *scribe, uint64_t word, const GSList *kept)
{
	const struct call_note *result = fresh_note(scribe, NOTE_RESULT, word);
	const struct call_note *arguments = kept ? kept->data : NULL;
	struct value values[2 * PWIRE_MAX_FIELDS];

	if (!result || !result->entry->filters)
		return false;

	const struct event_type *type =
		arguments && arguments->entry ? arguments->entry->type : NULL;

	if (!filter_has_values(result->entry->filters->pdata[0], type))
		return false;
	memcpy(values, result->values, sizeof(result->values));
	if (type)
		memcpy(values + PWIRE_MAX_FIELDS, arguments->values, sizeof(arguments->values));
	return !event_entry_passes(result->entry, values);
}

GSList *call_notes_keep(const struct scribe *scribe, uint64_t word)
{
	GSList *kept = NULL;

	for (enum note_kind kind = 0; kind < NOTE_RESULT; kind++) {
		const struct call_note *note = fresh_note(scribe, kind, word);

		if (!note)
			continue;
		kept = g_slist_prepend(
			kept, g_memdup2(note, offsetof(struct call_note, data) + note->data_size));
		if (note->entry)
			gather_data(kept->data);
	}
	return kept;
}

static void put_stack(struct encoder *encoder, const struct call_note *note)
{
	append_varint(encoder->operands, EXTENDED_STACK);
	append_varint(encoder->operands, 1);
	append_varint(encoder->operands, note->values->word);
}

static inline void write_note(struct scribe *scribe, const struct call_note *note, uint64_t time)
{
	if (note && note->entry)
		fields_put(scribe_put_op(scribe, OP_EVENT, time), note->entry, note->values);
	else if (note)
		put_stack(scribe_put_op(scribe, OP_EXTENDED, time), note);
}

void call_notes_write_kept(struct scribe *scribe, const GSList *notes, uint64_t time)
{
	for (; notes; notes = notes->next)
		write_note(scribe, notes->data, time);
}

void call_notes_write_entry(struct scribe *scribe, uint64_t word, uint64_t time)
{
	for (enum note_kind kind = 0; kind < NOTE_RESULT; kind++)
		write_note(scribe, fresh_note(scribe, kind, word), time);
}

void call_notes_write_return(struct scribe *scribe, uint64_t word, uint64_t time)
{
	write_note(scribe, fresh_note(scribe, NOTE_RESULT, word), time);
}

void call_notes_write_for_event(struct scribe *scribe, uint64_t subject, uint64_t time)
{
	const struct call_note *note = fresh_note(scribe, NOTE_STACK, subject);

	if (note)
		put_stack(scribe_event(scribe, OP_EXTENDED, time), note);
	scribe->fresh_notes &= ~(1U << NOTE_STACK);
}
