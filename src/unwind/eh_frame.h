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

struct fde {
	uint64_t start, end;
	uint64_t lsda; /* address of its table of landing pads, or 0 */
};

bool eh_frame_find(const struct frame_tables *tables, uint64_t pc, struct fde *fde);
