#include "trace/prefetch.h"

#include "base/lock.h"

enum {
	WINDOW = 8,
	MAX_WORKERS = 3,      /* more would only wait for the reader */
	WORTH_HANDING = 8192, /* events; a smaller block is unpacked sooner than a thread wakes */
};

struct job {
	uint64_t offset;
	struct block *block; /* under the lock */
};

struct prefetch {
	int fd;
	const GPtrArray *places;
	size_t taken, ordered;
	GThreadPool *workers;
	GMutex lock;
	GCond has_block;
	struct job jobs[WINDOW];
};

static void unpack_ahead(void *job_data, void *prefetch_data)
{
	struct job *job = job_data;
	struct prefetch *prefetch = prefetch_data;
	struct block *block = block_read(prefetch->fd, job->offset);
	LOCKED(&prefetch->lock);

	job->block = block;
	g_cond_signal(&prefetch->has_block);
}

struct prefetch *prefetch_new(int fd, const GPtrArray *places)
{
	struct prefetch *prefetch = g_new0(struct prefetch, 1);

	prefetch->fd = fd;
	prefetch->places = places;
	g_mutex_init(&prefetch->lock);
	g_cond_init(&prefetch->has_block);
	return prefetch;
}

void prefetch_free(struct prefetch *prefetch)
{
	if (prefetch->workers)
		g_thread_pool_free(prefetch->workers, true, true);
	for (size_t i = 0; i < WINDOW; i++)
		g_clear_pointer(&prefetch->jobs[i].block, block_free);
	g_mutex_clear(&prefetch->lock);
	g_cond_clear(&prefetch->has_block);
	g_free(prefetch);
}

const struct block_place *prefetch_peek(const struct prefetch *prefetch)
{
	return prefetch->taken < prefetch->places->len ? prefetch->places->pdata[prefetch->taken]
	                                               : NULL;
}

static void order_ahead(struct prefetch *prefetch)
{
	for (; prefetch->ordered < MIN(prefetch->taken + WINDOW, prefetch->places->len);
	     prefetch->ordered++) {
		const struct block_place *place = prefetch->places->pdata[prefetch->ordered];
		struct job *job = &prefetch->jobs[prefetch->ordered % WINDOW];

		if (place->events < WORTH_HANDING)
			continue;
		if (!prefetch->workers)
			prefetch->workers = g_thread_pool_new(
				unpack_ahead, prefetch,
				CLAMP((int)g_get_num_processors() - 1, 1, MAX_WORKERS), false,
				NULL);
		job->offset = place->offset;
		g_thread_pool_push(prefetch->workers, job, NULL);
	}
}

struct block *prefetch_take(struct prefetch *prefetch)
{
	const struct block_place *place = prefetch_peek(prefetch);
	struct job *job = &prefetch->jobs[prefetch->taken % WINDOW];

	order_ahead(prefetch);
	prefetch->taken++;
	if (place->events < WORTH_HANDING)
		return block_read(prefetch->fd, place->offset);

	LOCKED(&prefetch->lock);

	while (!job->block)
		g_cond_wait(&prefetch->has_block, &prefetch->lock);
	return g_steal_pointer(&job->block);
}

double prefetch_progress(const struct prefetch *prefetch)
{
	return (double)prefetch->taken / MAX(prefetch->places->len, 1);
}
