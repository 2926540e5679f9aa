/* rings.h: the reading end of bpf/ring.h. It merges all CPUs' records by time. For one thread. */
#pragma once

#include "kernel/object.h"

struct kernel_rings;

/* Before the object is loaded. The CPUs share `size` bytes; 0 for the default. */
struct kernel_rings *kernel_rings_new(struct kernel_object *object, uint64_t size);
void kernel_rings_free(struct kernel_rings *rings);

/* After it is loaded. */
bool kernel_rings_start(struct kernel_rings *rings, GError **error);

typedef void kernel_record_taker(const struct kernel_record *record, unsigned cpu, void *data);

/*
 * Hands over the records up to `until`, which must be in the past. Returns how far it got: that is
 * less if a record is still being written. A later record can be earlier only if its task was held
 * up in the probe, so a task's own records and any that depend on each other stay in order.
 */
uint64_t kernel_rings_take(struct kernel_rings *rings, uint64_t until, kernel_record_taker *take,
                           void *data);

/* The records that found their ring full. */
uint64_t kernel_rings_lost(const struct kernel_rings *rings);

/* How full the fullest ring was when it was last read, from 0 to 1. */
double kernel_rings_load(const struct kernel_rings *rings);
