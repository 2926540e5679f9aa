#include "unwind/eh_frame.h"

#include <dwarf.h>

enum {
	HEADER_VERSION = 1,
	/* The one form of search table that linkers write, and that unwinders search. */
	SEARCH_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
	SEARCH_ROW_SIZE = 8,
};

struct bytes frame_tables_at(const struct frame_tables *tables, uint64_t address)
{
	struct bytes in = bytes_of(tables->data, tables->size);

	take_bytes(&in, address - tables->address);
	return in;
}

static uint64_t address_of(const struct frame_tables *tables, const uint8_t *at)
{
	return tables->address + (at - tables->data);
}

static uint64_t take_encoded_number(struct bytes *in, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take_uint(in, 8);
	case DW_EH_PE_uleb128:
		return take_varint(in);
	case DW_EH_PE_sleb128:
		return take_signed_varint(in);
	case DW_EH_PE_udata2:
		return take_uint(in, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)take_uint(in, 2);
	case DW_EH_PE_udata4:
		return take_uint(in, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)take_uint(in, 4);
	default:
		in->overrun = true;
		return 0;
	}
}

uint64_t take_encoded_pointer(const struct frame_tables *tables, struct bytes *in, uint8_t encoding)
{
	if (encoding == POINTER_OMITTED || in->overrun)
		return 0;

	uint64_t here = address_of(tables, in->at);
	uint64_t value = take_encoded_number(in, encoding);

	if (value == 0) /* A null pointer is null whatever it is relative to. */
		return 0;
	switch (encoding & 0x70) {
	case DW_EH_PE_absptr:
		return value;
	case DW_EH_PE_pcrel:
		return here + value;
	case DW_EH_PE_datarel:
		return tables->header + value;
	default:
		in->overrun = true;
		return 0;
	}
}

static struct bytes take_entry(const struct frame_tables *tables, uint64_t address)
{
	struct bytes in = frame_tables_at(tables, address);
	uint64_t length = take_uint(&in, 4);

	if (length == UINT32_MAX)
		length = take_uint(&in, 8);
	return take_bytes(&in, length);
}

static bool read_augmentation(const struct frame_tables *tables, const uint8_t *letters,
                              struct bytes in, struct cie *cie)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = take_uint(&in, 1);
		else if (*letters == 'L')
			cie->lsda_encoding = take_uint(&in, 1);
		else if (*letters == 'P')
			take_encoded_pointer(tables, &in, take_uint(&in, 1));
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else
			break; /* The data of an unknown letter has an unknown size. */
	}
	return !in.overrun;
}

static bool read_cie(const struct frame_tables *tables, uint64_t address, struct cie *cie)
{
	struct bytes in = take_entry(tables, address);
	uint64_t id = take_uint(&in, 4);
	uint64_t version = take_uint(&in, 1);
	const uint8_t *letters = in.at;

	while (take_uint(&in, 1) != 0)
		continue;
	if (in.overrun || id != 0 || (version != 1 && version != 3))
		return false;

	cie->code_factor = take_varint(&in);
	cie->data_factor = take_signed_varint(&in);
	cie->return_column = version == 1 ? take_uint(&in, 1) : take_varint(&in);
	cie->pointer_encoding = DW_EH_PE_absptr;
	cie->lsda_encoding = POINTER_OMITTED;
	cie->is_signal_frame = false;
	cie->has_augmentation = *letters == 'z';
	if (cie->has_augmentation) {
		if (!read_augmentation(tables, letters + 1, take_bytes(&in, take_varint(&in)), cie))
			return false;
	} else if (*letters) {
		return false;
	}
	cie->program = in;
	return !in.overrun;
}

static bool read_fde(const struct frame_tables *tables, uint64_t address, struct fde *fde)
{
	struct bytes in = take_entry(tables, address);
	uint64_t back = take_uint(&in, 4);

	if (back == 0 || !read_cie(tables, address_of(tables, in.at) - 4 - back, &fde->cie))
		return false;

	fde->entry = address;
	fde->next = address_of(tables, in.end);
	fde->start = take_encoded_pointer(tables, &in, fde->cie.pointer_encoding);
	fde->end = fde->start + take_encoded_number(&in, fde->cie.pointer_encoding);
	fde->lsda = 0;
	if (fde->cie.has_augmentation) {
		struct bytes data = take_bytes(&in, take_varint(&in));

		fde->lsda = take_encoded_pointer(tables, &data, fde->cie.lsda_encoding);
	}
	fde->program = in;
	return !in.overrun && fde->start <= fde->end;
}

static struct bytes search_table(const struct frame_tables *tables)
{
	struct bytes in = frame_tables_at(tables, tables->header);
	uint8_t version = take_uint(&in, 1);
	uint8_t frame_encoding = take_uint(&in, 1);
	uint8_t count_encoding = take_uint(&in, 1);
	uint8_t row_encoding = take_uint(&in, 1);

	take_encoded_pointer(tables, &in, frame_encoding);
	uint32_t count = take_encoded_pointer(tables, &in, count_encoding);

	if (in.overrun || version != HEADER_VERSION || row_encoding != SEARCH_ENCODING)
		count = 0;
	return take_bytes(&in, (uint64_t)count * SEARCH_ROW_SIZE);
}

/* Column 0 is where the code starts, column 1 where its entry is. */
static uint64_t search_cell(const struct frame_tables *tables, struct bytes rows, uint64_t row,
                            unsigned column)
{
	take_bytes(&rows, row * SEARCH_ROW_SIZE + column * 4);
	return tables->header + (int32_t)take_uint(&rows, 4);
}

uint32_t eh_frame_count(const struct frame_tables *tables)
{
	struct bytes rows = search_table(tables);

	return bytes_left(&rows) / SEARCH_ROW_SIZE;
}

uint32_t eh_frame_rank(const struct frame_tables *tables, uint64_t pc)
{
	struct bytes rows = search_table(tables);
	uint32_t low = 0, high = bytes_left(&rows) / SEARCH_ROW_SIZE;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (search_cell(tables, rows, middle, 0) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool eh_frame_at(const struct frame_tables *tables, uint32_t index, struct fde *fde)
{
	struct bytes rows = search_table(tables);

	return index < bytes_left(&rows) / SEARCH_ROW_SIZE &&
	       read_fde(tables, search_cell(tables, rows, index, 1), fde);
}

bool eh_frame_find(const struct frame_tables *tables, uint64_t pc, struct fde *fde)
{
	return eh_frame_at(tables, eh_frame_rank(tables, pc) - 1, fde) && fde->start <= pc &&
	       pc < fde->end;
}
