/* imports.h: the slots that the loader fills with the addresses of functions, by name. */
#pragma once

#include "binary/dynamic.h"

struct import {
	uint64_t slot;
	const char *name;
	/* Or else a GOT slot, which holds the address that the program compares. */
	bool is_plt_slot;
	bool is_profiler; /* mcount or __fentry__ */
};

struct imports {
	GArray *list; /* in order of slot */
	bool has_profiler;
};

#define NO_IMPORT UINT32_MAX

struct imports *imports_read(const struct dynamic *dynamic);
void imports_free(struct imports *imports);

uint32_t imports_find(const struct imports *imports, uint64_t slot);

static inline const struct import *import_at(const struct imports *imports, uint32_t index)
{
	return &g_array_index(imports->list, struct import, index);
}
