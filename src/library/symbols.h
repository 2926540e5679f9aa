/* symbols.h: finds a loaded module's functions by name, in the symbol tables of its file. */
#pragma once

#include <link.h>

/* Returns 0 to go on. */
typedef int function_visitor(void *address, void *data);

/*
 * Returns the first result that is not 0. An address may come twice. It finds nothing in a file
 * that cannot be read, or is no longer the one that was loaded.
 */
int symbols_visit(const struct dl_phdr_info *module, const char *name, function_visitor *visit,
                  void *data);
