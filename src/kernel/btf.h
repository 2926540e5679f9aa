/* btf.h: finds functions in the type information of the kernel and its modules, for fentry. */
#pragma once

#include "kernel/functions.h"
#include "kernel/programs.h"

#define BTF_FOLDER "/sys/kernel/btf"

struct kernel_btf;

struct kernel_btf *kernel_btf_new(void);
void kernel_btf_free(struct kernel_btf *btf);

/* Sets the target's BTF id and descriptor. False if the function has none of its own. */
bool kernel_btf_find(struct kernel_btf *btf, const struct kernel_function *function,
                     struct program_target *target);
