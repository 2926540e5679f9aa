#include "aggregate/upkeep.h"

#include "base/lock.h"
#include "session/tasks.h"

enum {
	FIRST_PAUSE_NS = 4 * 1000 * 1000,
	LAST_PAUSE_NS = 1024 * 1000 * 1000,
};

void upkeep_measure_tick(struct upkeep *upkeep)
{
	LOCKED(&upkeep->lock);

	timebase_update(&upkeep->timebase);
	upkeep->memory->bulletin->terms.ns_per_tick =
		upkeep->timebase.ns_per_tick * (UINT64_C(1) << TICK_SCALE_BITS);
}

static void *process_key(struct thread_identity thread)
{
	return GSIZE_TO_POINTER(thread.pid_namespace << 32 ^ thread.pid);
}

/* After an exec the pid lives on, so only the newer image shows that the older is gone. */
static GHashTable *latest_images(const struct shared *shared, uint32_t lanes)
{
	GHashTable *images = g_hash_table_new(NULL, NULL);

	for (const struct lane *lane = shared->lanes; lane < shared->lanes + lanes; lane++) {
		if (!lane->ready)
			continue;

		void *key = process_key(lane->thread);
		if (lane->image > GPOINTER_TO_SIZE(g_hash_table_lookup(images, key)))
			g_hash_table_insert(images, key, GSIZE_TO_POINTER(lane->image));
	}
	return images;
}

static bool is_dead(const struct lane *lane, GHashTable *images)
{
	struct thread_identity thread = lane->thread;
	struct task task;

	return lane->image < GPOINTER_TO_SIZE(g_hash_table_lookup(images, process_key(thread))) ||
	       !task_find(thread, &task) || !task_exists(task);
}

static void free_dead_lanes(struct memory *memory)
{
	struct shared *shared = memory->shared;
	uint32_t count = shared->lane_count;

	count = MIN(count, MAX_LANES);

	g_autoptr(GHashTable) images = latest_images(shared, count);
	for (uint32_t i = 0; i < count; i++) {
		struct lane *lane = &shared->lanes[i];

		if (!lane->ready || !is_dead(lane, images) || lane->request ||
		    memory->lane_in_request == i + 1)
			continue;

		uint32_t chunk = *(volatile uint32_t *)&lane->first_chunk;
		if (memory_chunk(memory, chunk))
			memory_free_chunk(memory, chunk);
		lane->ready = 0;
		release_bit(shared->lane_bits, i);
	}
}

/* After a second the tick is known well enough, and only the bell ends a pause. */
static void *run(void *data)
{
	struct upkeep *upkeep = data;
	_Atomic uint32_t *bell = &upkeep->memory->shared->drain_bell;

	for (uint64_t pause = FIRST_PAUSE_NS;; pause = pause < LAST_PAUSE_NS ? 4 * pause : 0) {
		uint32_t rung = *bell;

		if (upkeep->must_stop)
			return NULL;
		bell_wait(bell, rung, pause);
		upkeep_measure_tick(upkeep);
		free_dead_lanes(upkeep->memory);
	}
}

void upkeep_start(struct upkeep *upkeep, struct memory *memory)
{
	upkeep->memory = memory;
	upkeep->thread = g_thread_new("upkeep", run, upkeep);
}

void upkeep_stop(struct upkeep *upkeep)
{
	upkeep->must_stop = true;
	bell_ring(&upkeep->memory->shared->drain_bell, 1);
	g_thread_join(upkeep->thread);
}
