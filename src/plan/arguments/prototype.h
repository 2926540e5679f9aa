/* prototype.h: reads the signature of a function from its types, as they are written in C. */
#pragma once

#include "plan/arguments/signature.h"

/* Types as in C, such as "(const char *path, int) -> long". Adds to `signature`. */
bool signature_from_prototype(const char *prototype, struct signature *signature, GError **error);

/* That of a function of the C library, or NULL. */
const char *libc_prototype(const char *name);
