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

/* Adds to `signature`. False if no function is described as starting at `address`. */
bool signature_from_dwarf(struct described_functions *functions, uint64_t address,
                          enum linkage linkage, struct signature *signature);
