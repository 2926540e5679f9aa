/* usdt.h: the statically defined probes that an image's SystemTap notes describe. */
#pragma once

#include "binary/dynamic.h"

struct usdt_note {
	uint64_t address;   /* of its nop */
	uint64_t semaphore; /* or 0 */
	const char *provider, *name;
	const char *arguments; /* SIZE@OPERAND each, with spaces between */
};

/* Of struct usdt_note, in order of address. The strings last as long as the image. */
GArray *usdt_notes_read(const struct image *image);

/* Of the variable that an argument names; 0 unless there is exactly one. */
uint64_t variable_address(const struct dynamic *dynamic, const char *name);
