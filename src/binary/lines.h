/* lines.h: the source line of an address, and the inlined calls that lead to it, from DWARF. */
#pragma once

#include "binary/image.h"

struct source_frame {
	const char *name; /* mangled; NULL for the function that really holds the address */
	const char *file; /* or NULL */
	uint32_t line;
};

/* Gets the frames of addresses[index], innermost first. The strings last only for the call. */
typedef void frame_visitor(size_t index, const struct source_frame *frame, void *data);

/* `addresses` are in order. Only the units that hold one of them are read. */
void lines_visit(const struct image *image, const uint64_t *addresses, size_t count,
                 frame_visitor *visit, void *data);
