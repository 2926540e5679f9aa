#include "runtime/taps.h"

#include <string.h>

#include "protocol/capture.h"
#include "runtime/call_stacks.h"
#include "runtime/clock.h"
#include "runtime/flight.h"
#include "runtime/heap/heap.h"
#include "runtime/mailbox.h"
#include "runtime/meters/meters.h"
#include "runtime/patcher.h"
#include "runtime/session.h"
#include "runtime/writer.h"

struct pwire_bytes taps_data_of(unsigned type, uint64_t value)
{
	const char *text = (const char *)value;
	size_t size = 0;

	if (type != PWIRE_TYPE_STRING)
		return *(const struct pwire_bytes *)value;
	while (text && size <= MAX_FIELD_SIZE && text[size])
		size++;
	return (struct pwire_bytes){ text, size };
}

static uint64_t word_for(struct pwire_bytes data, size_t room)
{
	room = room < MAX_FIELD_SIZE ? room : MAX_FIELD_SIZE;
	if (!data.data)
		return FIELD_IS_NULL;
	return data.size > room ? room << FIELD_SIZE_SHIFT | FIELD_IS_CUT
	                        : data.size << FIELD_SIZE_SHIFT;
}

static inline void emit(uint64_t word, const void *payload)
{
	uint64_t time = bulletin->clock == CLOCK_SOURCE_COUNTER ? arch_counter() : clock_now();

	if (!arch_commit(time, word, payload, payload_size(word)))
		writer_emit_data(time, word, payload);
}

/* From 1 to 7 bytes, by loads that overlap. */
static inline uint64_t partial_word(const uint8_t *bytes, size_t size)
{
	uint32_t low, high;

	if (size < sizeof(low))
		return bytes[0] | bytes[size / 2] << size / 2 * 8 |
		       bytes[size - 1] << (size - 1) * 8;
	__builtin_memcpy(&low, bytes, sizeof(low));
	__builtin_memcpy(&high, bytes + size - sizeof(high), sizeof(high));
	return low | (uint64_t)high << (size - sizeof(high)) * 8;
}

/* Stores whole words, so some bytes too many: the commit would stall on reading smaller stores. */
static inline char *put_data(char *end, const uint8_t *data, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word;

		if (size - at < sizeof(word))
			word = partial_word(data + at, size - at);
		else
			__builtin_memcpy(&word, data + at, sizeof(word));
		__builtin_memcpy(end + at, &word, sizeof(word));
	}
	return end + size;
}

void taps_record(uint32_t id, const uint8_t *types, size_t count, const uint64_t *values)
{
	uint64_t words[PWIRE_MAX_FIELDS];
	const void *data[PWIRE_MAX_FIELDS];
	size_t data_size = 0;

	if (!session_is_live())
		return;
	if (bulletin->aggregates) {
		meters_fire(id, types, values);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		words[i] = values[i];
		if (type_has_data(types[i])) {
			struct pwire_bytes bytes = taps_data_of(types[i], values[i]);

			words[i] = word_for(bytes, MAX_FIELDS_SIZE - data_size);
			data[i] = bytes.data;
			data_size += words[i] >> FIELD_SIZE_SHIFT;
		}
	}

	/* No larger than need be: this may be a small stack. */
	uint64_t payload[count + (data_size + EVENT_SIZE) / sizeof(uint64_t) + 1];
	char *end = (char *)(payload + count);

	for (size_t i = 0; i < count; i++) {
		payload[i] = words[i];
		if (type_has_data(types[i]) && data[i])
			end = put_data(end, data[i], words[i] >> FIELD_SIZE_SHIFT);
	}
	emit(data_word(DATA_FIELDS, end - (char *)payload, id), payload);
}

static void record_fields(const struct pwire_event *event, const uint64_t *values)
{
	const struct tap *tap = (const struct tap *)event;

	taps_record(tap->id, tap->description->types, tap->description->count, values);
}

/* The short cut for numbers alone, whose payload is the values as they are. */
static void record_numbers(const struct pwire_event *event, const uint64_t *values)
{
	if (session_is_live())
		emit(((const struct tap *)event)->word, values);
}

static void record_with_stack(const struct pwire_event *event, const uint64_t *values)
{
	struct frame_state frame = arch_frame_above(__builtin_frame_address(0));

	if (session_is_live())
		call_stack_record(&frame, stack_subject(((const struct tap *)event)->id));
	record_fields(event, values);
}

static void obey(struct tap *tap, struct tap_answer answer)
{
	const struct pwire_description *description = tap->description;
	bool has_data = false;

	if (answer.action == TAP_IGNORE)
		__atomic_store_n(&tap->event.record, NULL, __ATOMIC_RELAXED);
	if (answer.action == TAP_POOL_ALLOC || answer.action == TAP_POOL_FREE)
		__atomic_store_n(&tap->event.record,
		                 answer.action == TAP_POOL_ALLOC ? heap_pool_alloc : heap_pool_free,
		                 __ATOMIC_RELEASE);
	if (answer.action != TAP_RECORD && answer.action != TAP_RECORD_WITH_STACK)
		return;
	for (size_t i = 0; i < description->count; i++)
		has_data |= type_has_data(description->types[i]);
	tap->id = answer.id;
	tap->word = data_word(DATA_FIELDS, description->count * sizeof(uint64_t), answer.id);
	__atomic_store_n(&tap->event.record,
	                 answer.action == TAP_RECORD_WITH_STACK ? record_with_stack
	                 : has_data || bulletin->aggregates     ? record_fields
	                                                        : record_numbers,
	                 __ATOMIC_RELEASE);
}

/* Asks about as many as fit into one letter, and returns how many that was, or 0. */
static size_t subscribe_some(struct letter *letter, struct tap *const *taps, size_t count)
{
	size_t size = 0, taken = 0;

	for (; taken < count; taken++) {
		size_t next = description_size(taps[taken]->description);

		if (next > MAILBOX_BODY_SIZE - size)
			break;
		memcpy(letter->body + size, taps[taken]->description, next);
		size += next;
	}
	if (taken == 0)
		return 1; /* An enum with thousands of names goes by its numbers. */
	if (!letter_send(letter, REQUEST_TAPS, size) ||
	    letter->answer_size != taken * sizeof(struct tap_answer))
		return 0;
	for (size_t i = 0; i < taken; i++)
		obey(taps[i], ((const struct tap_answer *)letter->answer)[i]);
	return taken;
}

void taps_subscribe(struct tap *const *taps, size_t count)
{
	if (!session_is_live())
		return;

	uint64_t start = clock_now();
	AUTO_LETTER letter;

	if (!letter_open(&letter))
		return;
	for (size_t taken; count && (taken = subscribe_some(&letter, taps, count)); count -= taken)
		taps += taken;
	writer_pause_since(start);
}

const struct runtime_link pwire_runtime_1 = { taps_subscribe, patcher_count_failure, meters_open,
	                                      meters_record, flight_ask };
