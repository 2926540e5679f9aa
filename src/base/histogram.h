/*
 * histogram.h: the distribution of 64-bit values, in the slots of base/slots.h.
 * It takes memory only for the powers of two that it has seen.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/slots.h"

struct histogram {
	uint64_t min, max;        /* meaningless while it is empty */
	struct slot_total *slots; /* rows of 2^bits, in the order that they were first needed */
	uint8_t bits, rows;
	uint8_t row_places[65]; /* by slot >> bits: 1 + that row's place in `slots`, or 0 */
};

static inline struct histogram histogram_empty(unsigned bits)
{
	return (struct histogram){ .min = UINT64_MAX, .bits = bits };
}

void histogram_clear(struct histogram *histogram);

struct sample {
	struct histogram *histogram;
	uint64_t value;
};

/* Adds each value to its histogram. */
void histogram_add_all(const struct sample *samples, size_t count);

/* Adds values that were counted elsewhere, and all lie in the slot of `typical`. */
void histogram_add_slot(struct histogram *histogram, uint64_t typical, struct slot_total values);

struct slot_total histogram_slot(const struct histogram *histogram, unsigned index);

/* The count and the sum of all values. */
struct slot_total histogram_total(const struct histogram *histogram);

/*
 * The value that `thousandths` of them do not exceed, by nearest rank. The least and the greatest
 * are exact; any other is the mean of its slot, so it is off by less than one part in 2^bits.
 */
uint64_t histogram_quantile(const struct histogram *histogram, unsigned thousandths);
