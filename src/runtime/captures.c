/* captures.c: copies a call's arguments and result, as its plan says. See protocol/capture.h. */
#include "protocol/capture.h"

#include <string.h>

#include "runtime/call_stacks.h"
#include "runtime/clock.h"
#include "runtime/meters/meters.h"
#include "runtime/peek.h"
#include "runtime/session.h"
#include "runtime/slots.h"
#include "runtime/writer.h"

enum {
	WORD = sizeof(uint64_t)
};

static const struct capture_item direct;

/* Types that were given by hand may promise more than the stack holds. */
static bool load_carefully(const uint8_t *saved, const struct capture_item *item, uint64_t at,
                           size_t size, uint64_t *word)
{
	uintptr_t base = (uintptr_t)saved;

	*word = 0;
	if (item->is_indirect)
		return load_carefully(saved, &direct, item->holder, WORD, &base) &&
		       peek(word, base + at, size) == size;
	if ((base + at + size - 1) / ARCH_PAGE_SIZE > (base + SAVED_SIZE) / ARCH_PAGE_SIZE)
		return peek(word, base + at, size) == size;
	memcpy(word, saved + at, size);
	return true;
}

static inline bool load(const uint8_t *saved, const struct capture_item *item, uint64_t at,
                        size_t size, uint64_t *word)
{
	if (item->is_indirect || at >= SAVED_SIZE)
		return load_carefully(saved, item, at, size, word);
	__builtin_memcpy(word, saved + at, WORD);
	return true;
}

static inline uint64_t number_in(uint64_t word, const struct capture_item *item)
{
	word <<= 64 - item->first_bit - item->bits;
	return item->form == CAPTURE_SIGNED ? (uint64_t)((int64_t)word >> (64 - item->bits))
	                                    : word >> (64 - item->bits);
}

static inline bool copy_number(const uint8_t *saved, const struct capture_item *item,
                               uint64_t *field)
{
	if (!load(saved, item, item->at, (item->first_bit + item->bits + 7) / 8, field))
		return false;
	*field = number_in(*field, item);
	return true;
}

static uint64_t copy_address(uint8_t *data, uint64_t address)
{
	memcpy(data, &address, WORD);
	return address ? WORD << FIELD_SIZE_SHIFT | FIELD_IS_UNREADABLE : FIELD_IS_NULL;
}

/* `data` has room for one byte more than is kept. Returns the field's word. */
static uint64_t copy_text(const uint8_t *saved, const struct capture_item *item, uint8_t *data)
{
	bool is_terminated = item->form == CAPTURE_STRING;
	uint64_t address, length = UINT64_MAX, holder = 0;

	if (!load(saved, item, item->at, WORD, &address) ||
	    (!is_terminated && !load(saved, item, item->operand, WORD, &length))) {
		load(saved, &direct, item->holder, WORD, &holder);
		return copy_address(data, holder);
	}
	if (length == 0)
		return 0;

	size_t size =
		peek(data, address, length > MAX_CAPTURED_TEXT ? MAX_CAPTURED_TEXT + 1 : length);

	if (size == 0)
		return copy_address(data, address);
	for (size_t i = 0; is_terminated && i < size; i++)
		if (!data[i])
			return i << FIELD_SIZE_SHIFT;
	size = size < MAX_CAPTURED_TEXT ? size : MAX_CAPTURED_TEXT;
	return size << FIELD_SIZE_SHIFT | (size < length ? FIELD_IS_CUT : 0);
}

/* Returns the end of the data, or NULL if a number cannot be read. */
static inline uint8_t *copy_fields(const uint8_t *saved, const struct capture_item *items,
                                   size_t count, uint64_t *fields)
{
	uint8_t *data = (uint8_t *)(fields + count);

	for (size_t i = 0; i < count; i++) {
		if (items[i].form <= CAPTURE_SIGNED) {
			if (!copy_number(saved, &items[i], &fields[i]))
				return NULL;
		} else if (items[i].form == CAPTURE_CONSTANT) {
			fields[i] = items[i].operand;
		} else {
			fields[i] = copy_text(saved, &items[i], data);
			data += fields[i] >> FIELD_SIZE_SHIFT;
		}
	}
	return data;
}

/* In a session that aggregates. A histogram takes only whole numbers, so no text is read. */
__attribute__((noinline)) static void measure(const uint8_t *saved, struct capture_list list,
                                              const struct capture_item *items)
{
	uint64_t values[1 + list.count];
	uint8_t types[1 + list.count];

	for (size_t i = 0; i < list.count; i++) {
		types[i] =
			items[i].form == CAPTURE_UNSIGNED ? PWIRE_TYPE_UNSIGNED : PWIRE_TYPE_SIGNED;
		values[i] = items[i].operand;
		if (items[i].form <= CAPTURE_SIGNED && !copy_number(saved, &items[i], &values[i]))
			return;
	}
	if (list.count)
		meters_fire(list.type, types, values);
}

/*
 * Writes the values, and then the event `word`: as one, so that no signal comes between them.
 * `payload` has room for that event after its `size` bytes.
 */
static inline void commit(uint64_t time, uint32_t type, uint64_t *payload, size_t size,
                          uint64_t word)
{
	uint64_t head = data_word(DATA_CALL, size, type);

	size = (size + EVENT_SIZE - 1) & -EVENT_SIZE;
	payload[size / WORD] = time;
	payload[size / WORD + 1] = word;
	if (__builtin_expect(arch_commit(time, head, payload, size + EVENT_SIZE), true))
		return;
	writer_emit_data(time, head, payload);
	writer_emit(word);
}

__attribute__((noinline)) static void emit_any(const uint8_t *saved, struct capture_list list,
                                               const struct capture_item *items, uint64_t call,
                                               uint64_t word)
{
	/* No larger than need be: this may be a small stack. */
	uint64_t payload[1 + list.count + list.text_count * MAX_CAPTURED_TEXT / WORD +
	                 2 * EVENT_SIZE / WORD];
	/* Reading the program's memory takes system calls, which are no part of the call. */
	uint64_t start = list.text_count ? clock_now() : 0;
	const uint8_t *end = list.count ? copy_fields(saved, items, list.count, payload + 1) : NULL;

	if (list.text_count)
		writer_pause_since(start);
	payload[0] = call;
	if (end)
		commit(clock_now(), list.type, payload, end - (uint8_t *)payload, word);
	else
		writer_emit(word);
}

__attribute__((always_inline)) static inline void emit(const uint8_t *saved,
                                                       const struct capture_list *list,
                                                       const struct capture_item *items,
                                                       uint64_t call, uint64_t word)
{
	uint64_t payload[1 + PWIRE_MAX_FIELDS + 2 * EVENT_SIZE / WORD], number;
	size_t count = list->count;

	if (!list->in_registers || bulletin->clock != CLOCK_SOURCE_COUNTER) {
		emit_any(saved, *list, items, call, word);
		return;
	}
	payload[0] = call;
	for (size_t i = 0; i < count; i++) {
		__builtin_memcpy(&number, saved + items[i].at, WORD);
		payload[1 + i] = number_in(number, &items[i]);
	}
	commit(arch_counter(), list->type, payload, (1 + count) * WORD, word);
}

__attribute__((noinline)) static void record_stack(const uint8_t *saved, uint64_t call)
{
	struct frame_state frame = arch_saved_frame(saved);

	call_stack_record(&frame, call);
}

uintptr_t captures_enter(uint8_t *saved, uint32_t probe)
{
	const struct capture *capture = module_capture(probe);
	struct arrival arrival = slots_arrive((uintptr_t *)(saved + SAVED_SIZE), probe);

	if (!arrival.word)
		return arrival.onward;
	if (!session_is_live()) {
		writer_emit(arrival.word);
		return arrival.onward;
	}
	if (capture->wants_stack)
		record_stack(saved, arrival.word);
	if (bulletin->aggregates) {
		measure(saved, capture->arguments, capture->items);
		writer_emit(arrival.word);
	} else {
		emit(saved, &capture->arguments, capture->items, arrival.word, arrival.word);
	}
	return arrival.onward;
}

void captures_leave(const uint8_t *saved, uint32_t probe, uint64_t call)
{
	const struct capture *capture = module_capture(probe & ~SLOT_IS_STALE);

	if (!capture || !session_is_live() || event_kind(call) == EVENT_STALE) {
		writer_emit(call + EVENT_EXIT);
		return;
	}

	const struct capture_item *items = capture->items + capture->arguments.count;
	if (bulletin->aggregates) {
		writer_emit(call + EVENT_EXIT);
		measure(saved, capture->result, items);
	} else {
		emit(saved, &capture->result, items, call, call + EVENT_EXIT);
	}
}
