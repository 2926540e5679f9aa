/* source.h: takes the kernel's allocations and frees into the trace. */
#pragma once

#include "record/kernel/source.h"

struct kernel_heap;

/* Before the object is loaded. */
void kernel_heap_prepare(struct kernel_object *object);

/* Once it is loaded and the symbols are read, and before it is switched on. */
struct kernel_heap *kernel_heap_open(struct kernel_source *source, GError **error);
void kernel_heap_free(struct kernel_heap *heap);

/* The heap's kernel_record_taker. It turns its records into steps for kernel_threads_take(). */
void kernel_heap_take(const struct kernel_record *record, unsigned cpu, void *data);

void kernel_heap_write_step(struct scribe *scribe, const struct kernel_record *step);
