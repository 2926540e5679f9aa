/* dwarf_functions.h: reads the signatures of one module's functions from its debug information. */
#pragma once

#include "binary/image.h"
#include "plan/arguments/signature.h"

struct described_functions;

/* The image must outlive the result. */
struct described_functions *described_functions_read(const struct image *image);
void described_functions_free(struct described_functions *functions);

/* How far the compiler was free to change the way that a function is called. */
enum linkage {
	LINKAGE_GLOBAL,
	LINKAGE_LOCAL,
	LINKAGE_CLONE,
};

/* From `start` up to `body`, no instruction changes an argument. */
struct entrance {
	uint64_t start, body;
};

/* Adds to `signature`. False if no function is described as starting there. */
bool signature_from_dwarf(struct described_functions *functions, struct entrance entrance,
                          enum linkage linkage, struct signature *signature);
