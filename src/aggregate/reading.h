/* reading.h: what one histogram held at one moment, copied out of shared memory. */
#pragma once

#include "base/auto.h"
#include "base/histogram.h"
#include "common/rows.h"
#include "session/memory.h"

/* What a histogram is. It does not change. */
struct series {
	uint32_t id;
	const char *name;
	const char *module; /* of its function, if it is one function's; or NULL */
	const char *spec;   /* the name of the one that asked for it, interned; or NULL */
	unsigned bits;
	bool is_time; /* in ns */
	bool has_starts;
	bool is_shown_empty;
	bool has_no_cpus;          /* all its values pass for those of CPU 0 */
	uint32_t gaps_of;          /* the id of the histogram whose gaps it holds, or 0 */
	const struct cells *cells; /* if the kernel fills it; else NULL */
	uint32_t first_cell;
};

#define ALL_CPUS UINT32_MAX

/* The values of one slot on one CPU, or on ALL_CPUS. Never empty. */
struct bin {
	uint32_t slot, cpu;
	struct wide_slot values;
};

struct reading {
	const struct series *series;
	GArray *bins; /* by slot and then by CPU, so each slot's sum comes last */
	struct histogram histogram;
	struct wide_slot total;
	uint64_t max, starts;
	uint64_t unended; /* starts so far that have had no end, be it only not yet */
	uint64_t outermost_ns, self_ns;
	/* For how long it has counted, by the clock of its board. */
	uint64_t counted_ns;
	uint32_t resets; /* so far. Readings on two sides of one have no difference */
	bool is_stopped;
};

/* For a source to fill with the bins of single CPUs, in any order. The second adds those up. */
struct reading *reading_new(const struct series *series);
struct reading *reading_complete(struct reading *reading);

struct reading *reading_of_histogram(const struct series *series,
                                     const struct histogram *histogram);

/* NULL if the memory holds nonsense. */
struct reading *reading_take(const struct series *series, struct memory *memory);
void reading_free(struct reading *reading);
DEFINE_AUTO(reading)

/*
 * What was added between two readings of one histogram; `earlier` may be NULL. Unless the maximum
 * rose meanwhile, it is known only as the average of the highest slot.
 */
struct reading *reading_since(const struct reading *later, const struct reading *earlier);

/* The part of one CPU. Its maximum is the average of its highest slot. */
struct reading *reading_on_cpu(const struct reading *whole, uint32_t cpu);

/* The CPUs that it has values from, in order, as uint32_t. */
GArray *reading_cpus(const struct reading *reading);

#define FOR_EACH_BIN(name, reading)                                                                \
	for (const struct bin *(name) = (const struct bin *)(reading)->bins->data;                 \
	     (name) && (name) < (const struct bin *)(reading)->bins->data + (reading)->bins->len;  \
	     (name)++)

static inline uint64_t bin_average(const struct bin *bin, const struct reading *reading)
{
	return slot_average(bin->values, bin->slot, reading->series->bits);
}

/* Of one that is not empty. */
static inline uint64_t reading_mean(const struct reading *reading)
{
	return (reading->total.sum + reading->total.count / 2) / reading->total.count;
}
