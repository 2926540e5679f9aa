/* passing.c: section 3.2.3 of the System V ABI for x86-64. */
#include "arch/passing.h"

#include <glib.h>

#include "arch/x86_64/layout.h"

enum {
	WORD = 8,
	INTEGER_REGISTERS = 6,
	REAL_REGISTERS = 8,
	DWARF_XMM0 = 17,
};

/* Of an eightbyte. Where two meet, the greater wins. */
enum {
	CLASS_NONE,
	CLASS_SSE,
	CLASS_INTEGER,
};

void layout_add(struct layout *layout, struct scalar scalar)
{
	uint8_t class = scalar.class == SCALAR_REAL ? CLASS_SSE : CLASS_INTEGER;

	layout->alignment = MAX(layout->alignment, scalar.size);
	layout->is_misaligned |= scalar.size && scalar.offset % scalar.size;
	layout->has_extended |= scalar.class == SCALAR_EXTENDED;
	layout->is_unknown |= scalar.class == SCALAR_REAL && scalar.size > WORD;
	for (uint64_t i = 0; i < G_N_ELEMENTS(layout->classes); i++)
		if (scalar.offset < (i + 1) * WORD && scalar.offset + scalar.size > i * WORD)
			layout->classes[i] = MAX(layout->classes[i], class);
}

static bool goes_in_memory(const struct layout *layout)
{
	return layout->size > 2 * WORD || layout->is_misaligned || layout->has_extended;
}

static unsigned count_class(const struct layout *layout, uint8_t class)
{
	return (layout->classes[0] == class) + (layout->classes[1] == class);
}

static struct placement in_registers(struct passing *passing, const struct layout *layout,
                                     const uint64_t *integer_spots)
{
	struct placement placement = { 0 };

	for (uint64_t i = 0; i < G_N_ELEMENTS(layout->classes); i++)
		if (layout->classes[i] != CLASS_NONE)
			placement.pieces[placement.count++] =
				(struct piece){ i * WORD, WORD,
				                layout->classes[i] == CLASS_SSE
				                        ? SAVED_XMM +
				                                  (uint64_t)WORD * passing->reals++
				                        : integer_spots[passing->integers++] };
	return placement;
}

static const uint64_t argument_spots[INTEGER_REGISTERS] = { SAVED_RDI, SAVED_RSI, SAVED_RDX,
	                                                    SAVED_RCX, SAVED_R8,  SAVED_R9 };

struct placement pass_result(struct passing *passing, const struct layout *layout)
{
	static const uint64_t spots[] = { SAVED_RAX, SAVED_RDX };
	bool is_in_x87 = layout->has_extended && layout->size == 2 * WORD;

	/* Wider, it is in the x87 registers if it is a complex number, and else in memory. */
	passing->is_lost |=
		layout->is_unknown || (layout->has_extended && layout->size == 4 * WORD);
	if (passing->is_lost || (is_in_x87 && !layout->is_by_reference))
		return (struct placement){ 0 };
	if (!layout->is_by_reference && !goes_in_memory(layout))
		return in_registers(&(struct passing){ 0 }, layout, spots);
	passing->integers++;
	return (struct placement){ true, 1, { { 0, WORD, SAVED_RAX } } };
}

static struct placement pass_by_value(struct passing *passing, const struct layout *layout)
{
	if (!goes_in_memory(layout) &&
	    passing->integers + count_class(layout, CLASS_INTEGER) <= INTEGER_REGISTERS &&
	    passing->reals + count_class(layout, CLASS_SSE) <= REAL_REGISTERS)
		return in_registers(passing, layout, argument_spots);

	uint64_t alignment = MAX(layout->alignment, WORD);
	uint64_t start = (passing->stack + alignment - 1) / alignment * alignment;

	/* Compilers disagree on where such a value starts. */
	passing->is_lost |= start - passing->stack >= WORD && !layout->has_extended;
	passing->stack = start + layout->size;
	return (struct placement){ false,
		                   !passing->is_lost,
		                   { { 0, layout->size, spot_on_stack(start) } } };
}

struct placement pass_argument(struct passing *passing, const struct layout *layout)
{
	static const struct layout pointer = { WORD, WORD, .classes = { CLASS_INTEGER } };

	passing->is_lost |= layout->is_unknown;
	if (passing->is_lost)
		return (struct placement){ 0 };

	struct placement placement =
		pass_by_value(passing, layout->is_by_reference ? &pointer : layout);

	placement.is_indirect = layout->is_by_reference;
	return placement;
}

bool spot_of_register(uint64_t number, uint64_t *spot)
{
	static const uint8_t numbers[INTEGER_REGISTERS] = { 5, 4, 1, 2, 8, 9 };

	for (int i = 0; i < INTEGER_REGISTERS; i++) {
		*spot = argument_spots[i];
		if (numbers[i] == number)
			return true;
	}
	*spot = SAVED_XMM + WORD * (number - DWARF_XMM0);
	return number - DWARF_XMM0 < REAL_REGISTERS;
}

uint64_t spot_on_stack(uint64_t offset)
{
	return SAVED_SIZE + WORD + offset;
}

bool spot_is_on_stack(uint64_t spot)
{
	return spot >= SAVED_SIZE;
}
