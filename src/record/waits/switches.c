#include "record/waits/switches.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/lock.h"
#include "record/waits/rings.h"
#include "session/timebase.h"

enum {
	SHORTEST_WAIT_NS = 1000 /* less than two context switches take */
};

/* A thread, from its start or its exec to its end or its next exec. Times are in ticks. */
struct life {
	uint64_t end;
	struct schedule news;
	/* After a gap it counts as running, as it must be if it writes an event before a record. */
	bool is_assumed;
	bool was_claimed, is_held;
};

struct switches {
	GMutex lock;
	struct rings *rings;
	struct timebase timebase;
	GHashTable *lives; /* by tid: an array of them, oldest first */
	GArray *batch;
	uint64_t gap_end, dropped;
	GThread *reader;
	int stop; /* an eventfd */
};

static void life_free(void *life)
{
	schedule_clear(&((struct life *)life)->news);
	g_free(life);
}

static uint64_t ticks_at(const struct switches *switches, uint64_t ns)
{
	const struct timebase *timebase = &switches->timebase;

	return timebase->now.ticks +
	       (int64_t)((int64_t)(ns - timebase->now.ns) / timebase->ns_per_tick);
}

static void add_phase(struct switches *switches, struct life *life, uint64_t start,
                      enum run_state state)
{
	switches->dropped += schedule_add(&life->news, (struct phase){ start, state });
}

static void assume_running(struct switches *switches, struct life *life)
{
	add_phase(switches, life, switches->gap_end, STATE_RUNNING);
	life->is_assumed = true;
}

static void withdraw_assumption(struct switches *switches, struct life *life)
{
	if (life->is_assumed)
		add_phase(switches, life, switches->gap_end, STATE_UNKNOWN);
}

static struct life *life_of(struct switches *switches, struct context_switch record, uint64_t time)
{
	GPtrArray *lives = g_hash_table_lookup(switches->lives, GUINT_TO_POINTER(record.tid));
	struct life *life = lives ? lives->pdata[lives->len - 1] : NULL;

	if (life && record.kind == SWITCH_EXEC)
		life->end = MIN(life->end, time);
	if (life && life->end == UINT64_MAX)
		return life;
	if (!lives) {
		lives = g_ptr_array_new_with_free_func(life_free);
		g_hash_table_insert(switches->lives, GUINT_TO_POINTER(record.tid), lives);
	}
	life = g_new(struct life, 1);
	*life = (struct life){ .end = UINT64_MAX };
	schedule_init(&life->news);
	if (time <= switches->gap_end)
		assume_running(switches, life);
	g_ptr_array_add(lives, life);
	return life;
}

static void take_switch(struct switches *switches, struct context_switch record)
{
	static const enum run_state states[SWITCH_EXIT + 1] = {
		[SWITCH_BLOCKED] = STATE_BLOCKED, [SWITCH_PREEMPTED] = STATE_PREEMPTED
	};
	uint64_t time = ticks_at(switches, record.ns);
	struct life *life = life_of(switches, record, time);

	if (record.kind == SWITCH_EXIT)
		life->end = time;
	if (time <= switches->gap_end) {
		switches->dropped++;
		return;
	}
	if (record.kind == SWITCH_IN)
		withdraw_assumption(switches, life);
	life->is_assumed = false;
	add_phase(switches, life, time, states[record.kind]);
}

/* The missing records may be any thread's. */
static void take_gap(struct switches *switches, struct ring_gap gap)
{
	uint64_t start = ticks_at(switches, gap.start_ns), earlier_end = switches->gap_end;
	GHashTableIter each;
	GPtrArray *lives;

	switches->gap_end = ticks_at(switches, gap.end_ns);
	g_hash_table_iter_init(&each, switches->lives);
	while (g_hash_table_iter_next(&each, NULL, (void **)&lives)) {
		struct life *life = lives->pdata[lives->len - 1];

		if (life->end != UINT64_MAX)
			continue;
		add_phase(switches, life, life->is_assumed ? earlier_end : start, STATE_UNKNOWN);
		assume_running(switches, life);
	}
}

/* Call it with the lock held. */
static void catch_up(struct switches *switches)
{
	GArray *batch = g_array_set_size(switches->batch, 0);
	struct ring_gap gap = rings_read(switches->rings, batch);
	const struct context_switch *records = (const void *)batch->data;
	size_t next = 0;

	timebase_update(&switches->timebase);
	if (gap.end_ns) {
		while (next < batch->len && records[next].ns <= gap.start_ns)
			take_switch(switches, records[next++]);
		take_gap(switches, gap);
	}
	while (next < batch->len)
		take_switch(switches, records[next++]);
}

/* A program may switch without writing an event, and then nobody else reads the rings. */
static void *keep_rings_empty(void *data)
{
	struct switches *switches = data;

	while (rings_wait(switches->rings, switches->stop)) {
		LOCKED(&switches->lock);
		catch_up(switches);
	}
	return NULL;
}

struct switches *switches_open(pid_t launcher, enum clock_source clock, GError **error)
{
	struct rings *rings = rings_open(launcher, error);

	if (!rings)
		return NULL;

	struct switches *switches = g_new(struct switches, 1);

	*switches = (struct switches){
		.rings = rings,
		.lives = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.batch = g_array_new(false, false, sizeof(struct context_switch)),
		.stop = eventfd(0, EFD_CLOEXEC),
	};
	timebase_init(&switches->timebase, clock);
	switches->reader = g_thread_new("switches", keep_rings_empty, switches);
	return switches;
}

void switches_close(struct switches *switches)
{
	eventfd_write(switches->stop, 1);
	g_thread_join(switches->reader);
	close(switches->stop);
	rings_close(switches->rings);
	g_hash_table_unref(switches->lives);
	g_array_unref(switches->batch);
	g_free(switches);
}

uint64_t switches_lost(struct switches *switches)
{
	LOCKED(&switches->lock);
	return switches->dropped + rings_lost(switches->rings);
}

static gboolean forget_lives(G_GNUC_UNUSED void *tid, void *value, void *time)
{
	GPtrArray *lives = value;

	for (size_t i = lives->len; i-- > 0;) {
		const struct life *life = lives->pdata[i];

		if (!life->is_held && life->end < *(uint64_t *)time)
			g_ptr_array_remove_index(lives, i);
	}
	return lives->len == 0;
}

void switches_forget(struct switches *switches, uint64_t time)
{
	LOCKED(&switches->lock);
	g_hash_table_foreach_remove(switches->lives, forget_lives, &time);
}

struct thread_waits *thread_waits_new(struct switches *switches, pid_t tid, uint64_t time)
{
	struct thread_waits *waits = g_new0(struct thread_waits, 1);

	waits->switches = switches;
	schedule_init(&waits->schedule);

	LOCKED(&switches->lock);
	catch_up(switches);
	waits->shortest_wait = timebase_span_ticks(&switches->timebase, SHORTEST_WAIT_NS);

	GPtrArray *lives = g_hash_table_lookup(switches->lives, GUINT_TO_POINTER(tid));

	for (size_t i = 0; lives && i < lives->len; i++) {
		struct life *life = lives->pdata[i];

		if (time >= life->end)
			continue;
		/* It was claimed already if the record of an exec was lost. */
		if (!life->was_claimed) {
			life->was_claimed = life->is_held = true;
			waits->life = life;
		}
		break;
	}
	return waits;
}

void thread_waits_free(struct thread_waits *waits)
{
	LOCKED(&waits->switches->lock);
	if (waits->life)
		waits->life->is_held = false;
	schedule_clear(&waits->schedule);
	g_free(waits);
}

static void update(struct thread_waits *waits, bool is_last)
{
	struct switches *switches = waits->switches;

	if (!waits->life)
		return;

	LOCKED(&switches->lock);
	catch_up(switches);
	if (is_last)
		withdraw_assumption(switches, waits->life);
	switches->dropped += schedule_take(&waits->schedule, &waits->life->news);
}

void thread_waits_update(struct thread_waits *waits)
{
	update(waits, false);
}

void thread_waits_finish(struct thread_waits *waits)
{
	update(waits, true);
}
