/*
 * object.h: one file of BPF programs, loaded into the kernel. All that it attaches hangs on
 * descriptors of this process, so nothing stays behind, however the process ends.
 * For one thread at a time.
 */
#pragma once

#include <glib.h>

#include "base/auto.h"
#include "base/bytes.h"
#include "kernel/bpf/layout.h"

/* Fails, naming what is missing, without the privilege, BTF or libbpf. It loads nothing. */
bool kernel_check(GError **error);

struct kernel_object;

/* `image` is a KERNEL_IMAGE(). */
struct kernel_object *kernel_object_open(struct bytes image, struct kernel_scope scope,
                                         GError **error);
void kernel_object_free(struct kernel_object *object);
DEFINE_AUTO(kernel_object)

/* Before loading. A constant is a whole section, such as ".rodata.ring". 0 leaves a size as is. */
void kernel_object_set(struct kernel_object *object, const char *section, struct bytes value);
void kernel_object_resize(struct kernel_object *object, const char *map, uint32_t entries,
                          uint32_t value_size);

/* Before loading, too. The kernel takes a while to verify each program. */
void kernel_object_leave_out(struct kernel_object *object, const char *program);

/*
 * Also before loading, for a program whose section starts with "?". `function` is what an fentry or
 * fexit attaches to, or NULL. False if the kernel has no such function.
 */
bool kernel_object_want(struct kernel_object *object, const char *program, const char *function);

/* From here on it follows the scope's forks, but traces nothing until it is switched on. */
bool kernel_object_load(struct kernel_object *object, GError **error);

/* The values of a ".data.NAME" or of an array with BPF_F_MMAPABLE, until the object is freed. */
void *kernel_object_memory(struct kernel_object *object, const char *name, GError **error);

/* Attaches a program to what its section names, until the object is freed. */
bool kernel_object_attach(struct kernel_object *object, const char *program, GError **error);

/* Runs a program of SEC("iter/task") for each task. */
bool kernel_object_walk(struct kernel_object *object, const char *program, GError **error);

void kernel_object_switch(struct kernel_object *object, bool is_on);

/*
 * How often the kernel has passed over a probe because another was running on that CPU. Programs
 * named spare_* do not count: they make up for others' misses, and take those off the count.
 */
uint64_t kernel_object_missed(struct kernel_object *object);
void kernel_object_forget_missed(struct kernel_object *object);

/* How many there can be. A per-CPU map has a value for each. */
unsigned kernel_cpus(void);
