/* symbols.h: the names of the running kernel's code, from /proc/kallsyms. */
#pragma once

#include "plan/planner.h"

#define KERNEL_MODULE "vmlinux"

struct kernel_symbol {
	uint64_t address;
	const char *name;
	const struct module *module;
};

struct kernel_symbols {
	/* In order of address. Those of one address are adjacent, in the kernel's own order. */
	GArray *list;
	uint64_t system_call_table, system_call_table_size; /* 0 if unknown */
	uint64_t page_array; /* the address of ARCH_PAGE_ARRAY, or 0 */
	char *text;
	GHashTable *modules; /* by name */
};

struct kernel_symbols *kernel_symbols_read(GError **error);
void kernel_symbols_free(struct kernel_symbols *symbols);
DEFINE_AUTO(kernel_symbols)

/* The last one at or before `address`, or NULL. */
const struct kernel_symbol *kernel_symbol_at(const struct kernel_symbols *symbols,
                                             uint64_t address);

bool kernel_symbols_have(const struct kernel_symbols *symbols, const char *name);

/* Where the module's code starts. A trace holds offsets from there, which give away no address. */
uint64_t kernel_module_start(const struct module *module);
