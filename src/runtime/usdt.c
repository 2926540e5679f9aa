#include "runtime/usdt.h"

#include <string.h>

#include "protocol/capture.h"
#include "runtime/call_stacks.h"
#include "runtime/clock.h"
#include "runtime/peek.h"
#include "runtime/session.h"
#include "runtime/taps.h"
#include "runtime/writer.h"

enum {
	SHORT_TEXT = 256
};

static uint64_t register_or_zero(const uint64_t *registers, uint8_t number)
{
	return number == NO_REGISTER ? 0 : registers[number];
}

/* Untraced, the program never reads a probe's arguments, so they may point anywhere. */
static inline uint64_t evaluate(const struct operand *operand, const uint64_t *registers)
{
	uint64_t value = register_or_zero(registers, operand->base) +
	                 register_or_zero(registers, operand->index) * operand->scale +
	                 operand->offset;
	unsigned spare = 64 - 8 * operand->size;

	if (operand->kind != OPERAND_VALUE) {
		uintptr_t address = value;

		value = 0;
		if (operand->kind == OPERAND_STATIC)
			memcpy(&value, (const void *)address, operand->size);
		else if (peek(&value, address, operand->size) != operand->size)
			value = 0;
	}
	value = value >> operand->shift << spare;
	return operand->is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

/* As far as it can be read, and there is room. */
static struct pwire_bytes copy_string(char *copy, size_t room, uintptr_t address)
{
	size_t readable = peek(copy, address, room), size = 0;

	while (size < readable && copy[size])
		size++;
	return (struct pwire_bytes){ readable ? copy : NULL, size };
}

static void record_any(const struct usdt_record *record, const uint64_t *words)
{
	struct pwire_bytes texts[PWIRE_MAX_FIELDS];
	uint64_t values[PWIRE_MAX_FIELDS];

	for (size_t i = 0; i < record->count; i++) {
		values[i] = words[i];
		if (record->types[i] == PWIRE_TYPE_TEXT) {
			/* No larger than need be: this may be a small stack. */
			texts[i] = copy_string(__builtin_alloca(SHORT_TEXT), SHORT_TEXT, values[i]);
			if (texts[i].size == SHORT_TEXT)
				texts[i] = copy_string(__builtin_alloca(MAX_FIELD_SIZE + 1),
				                       MAX_FIELD_SIZE + 1, values[i]);
			values[i] = (uintptr_t)&texts[i];
		}
	}
	taps_record(record->id, record->types, record->count, values);
}

static void record_stack(const struct usdt_record *record, const uint64_t *registers)
{
	struct frame_state frame = { registers[ARCH_DWARF_PC], registers[ARCH_DWARF_STACK_POINTER],
		                     registers[ARCH_DWARF_FRAME_POINTER] };

	call_stack_record(&frame, stack_subject(record->id));
}

void usdt_fire(const struct usdt_record *record, const uint64_t *registers)
{
	uint64_t values[PWIRE_MAX_FIELDS + 1];

	if (!session_is_live())
		return;
	for (size_t i = 0; i < record->count; i++)
		values[i] = evaluate(&record->operands[i], registers);
	values[record->count] = 0;
	if (record->wants_stack)
		record_stack(record, registers);
	if (record->has_strings || bulletin->aggregates)
		record_any(record, values);
	else
		writer_emit_data(
			clock_now(),
			data_word(DATA_FIELDS, record->count * sizeof(*values), record->id),
			values);
}
