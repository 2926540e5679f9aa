/*
 * sampler.h: adds values to histograms on another thread, a batch at a time.
 * Nothing else may touch those histograms, or write next to them, until the sampler has ended.
 */
#pragma once

#include "base/histogram.h"

struct sampler {
	struct sample *at, *end; /* in the batch being filled */
	GThreadPool *worker;     /* NULL until a batch is full */
	GAsyncQueue *empty_batches;
};

struct sampler sampler_start(void);

/* Returns once every value has been added. */
void sampler_end(struct sampler *sampler);

/* For sampler_add(). */
void sampler_hand_over(struct sampler *sampler);

static inline void sampler_add(struct sampler *sampler, struct histogram *histogram, uint64_t value)
{
	*sampler->at++ = (struct sample){ histogram, value };
	if (G_UNLIKELY(sampler->at == sampler->end))
		sampler_hand_over(sampler);
}
