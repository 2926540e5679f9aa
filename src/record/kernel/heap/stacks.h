/* stacks.h: gives the stacks of the kernel's heap events their ids in the trace. */
#pragma once

#include "kernel/bpf/heap_record.h"
#include "kernel/symbols.h"
#include "record/heap/source.h"

struct kernel_stacks;

/* `symbols` must outlive it. They are from before any of the `module_loads`, which the kernel
 * counts. */
struct kernel_stacks *kernel_stacks_new(struct recording *recording,
                                        const struct kernel_symbols *symbols,
                                        const volatile uint32_t *module_loads);
void kernel_stacks_free(struct kernel_stacks *stacks);

/* From the allocator's caller outwards. Returns 1 + the id, or 0 for no stack. */
uint32_t kernel_stacks_intern(struct kernel_stacks *stacks, const struct kernel_record *record);
