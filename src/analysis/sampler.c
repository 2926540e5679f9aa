#include "analysis/sampler.h"

enum {
	BATCH_SIZE = 1 << 15,
	BATCHES = 16,
};

static void add_batch(void *batch, void *empty_batches)
{
	histogram_add_all(batch, BATCH_SIZE);
	g_async_queue_push_front(empty_batches, batch); /* It is still in the cache. */
}

static void take_batch(struct sampler *sampler)
{
	sampler->at = g_async_queue_pop(sampler->empty_batches);
	sampler->end = sampler->at + BATCH_SIZE;
}

struct sampler sampler_start(void)
{
	struct sampler sampler = { .empty_batches = g_async_queue_new_full(g_free) };

	for (int i = 0; i < BATCHES; i++)
		g_async_queue_push(sampler.empty_batches, g_new(struct sample, BATCH_SIZE));
	take_batch(&sampler);
	return sampler;
}

void sampler_hand_over(struct sampler *sampler)
{
	if (!sampler->worker)
		sampler->worker =
			g_thread_pool_new(add_batch, sampler->empty_batches, 1, true, NULL);
	g_thread_pool_push(sampler->worker, sampler->end - BATCH_SIZE, NULL);
	take_batch(sampler);
}

void sampler_end(struct sampler *sampler)
{
	g_autofree struct sample *batch = sampler->end - BATCH_SIZE;

	if (sampler->worker)
		g_thread_pool_free(sampler->worker, false, true);
	histogram_add_all(batch, sampler->at - batch);
	g_async_queue_unref(sampler->empty_batches);
}
