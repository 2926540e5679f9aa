/*
 * eh_frame.h: reads a module's frame tables. Needs no library, allocates nothing and keeps no
 * state, so the runtime may call it from a signal handler. The tables may be corrupt.
 */
#pragma once

#include "base/bytes.h"

/* Bytes that hold .eh_frame_hdr and .eh_frame, and the address that the first of them has. */
struct frame_tables {
	const uint8_t *data;
	uint64_t size, address;
	uint64_t header; /* address of .eh_frame_hdr */
};

/* What the entries of one compilation have in common. */
struct cie {
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_column;
	uint8_t pointer_encoding, lsda_encoding;
	bool has_augmentation;
	bool is_signal_frame;
	struct bytes program;
};

struct fde {
	uint64_t start, end;
	uint64_t lsda;        /* address of its table of landing pads, or 0 */
	uint64_t entry, next; /* addresses of this entry and of the one after it in .eh_frame */
	struct bytes program; /* for frame_rules.h */
	struct cie cie;
};

bool eh_frame_find(const struct frame_tables *tables, uint64_t pc, struct fde *fde);

/* The header's search table: entries in order of address. */
uint32_t eh_frame_count(const struct frame_tables *tables);
bool eh_frame_at(const struct frame_tables *tables, uint32_t index, struct fde *fde);

/* How many entries start at or before `pc`. */
uint32_t eh_frame_rank(const struct frame_tables *tables, uint64_t pc);

enum {
	POINTER_OMITTED = 0xff
};

/* Reads a DW_EH_PE_* value from `in`, which lies within the tables. */
uint64_t take_encoded_pointer(const struct frame_tables *tables, struct bytes *in,
                              uint8_t encoding);

/* From `address` to the end of the tables; empty and overrun if it lies outside them. */
struct bytes frame_tables_at(const struct frame_tables *tables, uint64_t address);
