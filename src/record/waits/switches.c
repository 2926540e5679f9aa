#include "record/waits/switches.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lock.h"
#include "record/waits/family.h"
#include "record/waits/lives.h"
#include "record/waits/warm_up.h"
#include "session/tasks.h"
#include "session/timebase.h"

enum {
	SHORTEST_WAIT_NS = 1000, /* less than two context switches take */
};

struct switches {
	GMutex lock;
	pid_t root;
	struct trace_writer *writer;
	struct rings *rings; /* NULL until the records begin */
	bool is_late, is_refused;
	struct timebase timebase;
	struct lives lives;
	GArray *batch;
	GThread *reader;
	int stop; /* an eventfd */
};

static uint64_t ticks_at(const struct switches *switches, uint64_t ns)
{
	const struct timebase *timebase = &switches->timebase;

	return timebase->now.ticks +
	       (int64_t)((int64_t)(ns - timebase->now.ns) / timebase->ns_per_tick);
}

static void take_switch(struct switches *switches, struct context_switch record)
{
	lives_take_switch(&switches->lives, record.tid, record.kind, ticks_at(switches, record.ns));
}

/* Call it with the lock held. */
static void catch_up(struct switches *switches)
{
	GArray *batch = g_array_set_size(switches->batch, 0);
	struct ring_gap gap =
		switches->rings ? rings_read(switches->rings, batch) : (struct ring_gap){ 0 };
	const struct context_switch *records = (const void *)batch->data;
	size_t next = 0;

	timebase_update(&switches->timebase);
	if (gap.end_ns) {
		while (next < batch->len && records[next].ns <= gap.start_ns)
			take_switch(switches, records[next++]);
		lives_take_gap(&switches->lives, ticks_at(switches, gap.start_ns),
		               ticks_at(switches, gap.end_ns));
	}
	while (next < batch->len)
		take_switch(switches, records[next++]);
}

static void write_waits(struct switches *switches, uint64_t lost)
{
	trace_write_record(switches->writer, RECORD_WAITS, "u", lost);
}

static bool begin(struct switches *switches, GError **error)
{
	struct rings *rings = rings_open(error);
	g_autoptr(GArray) followed = g_array_new(false, false, sizeof(struct task));

	if (!rings || !follow_family(rings, switches->root, switches->stop, followed, error)) {
		g_clear_pointer(&rings, rings_close);
		return false;
	}

	LOCKED(&switches->lock);
	switches->rings = rings;
	lives_begin(&switches->lives, read_ticks(switches->timebase.clock));
	for (guint i = 0; i < followed->len; i++) {
		struct task task = g_array_index(followed, struct task, i);

		lives_meet(&switches->lives, task.tid,
		           task_is_blocked(task) ? read_ticks(switches->timebase.clock) : 0);
	}
	lives_drop_unmet(&switches->lives);
	write_waits(switches, 0);
	/* The program may be idle by now, and then nobody else would. */
	if (switches->is_late)
		trace_writer_flush(switches->writer);
	return true;
}

/* A program may switch without writing an event, and then nobody else reads the rings. */
static void *keep_rings_empty(void *data)
{
	struct switches *switches = data;

	if (switches->is_late && !(warm_up_kernel(switches->stop) && begin(switches, NULL))) {
		LOCKED(&switches->lock);
		switches->is_refused = true;
		return NULL;
	}
	while (rings_wait(switches->rings, switches->stop)) {
		LOCKED(&switches->lock);
		catch_up(switches);
	}
	return NULL;
}

struct switches *switches_open(pid_t root, enum switches_start start, enum clock_source clock,
                               struct trace_writer *writer, GError **error)
{
	int stop = eventfd(0, EFD_CLOEXEC);

	if (stop < 0) {
		if (start == SWITCHES_NOW)
			fail_errno(error, "it has no descriptor; raise 'ulimit -n'");
		return NULL;
	}

	struct switches *switches = g_new(struct switches, 1);

	*switches = (struct switches){
		.root = root,
		.writer = writer,
		.is_late = start == SWITCHES_SOON,
		.batch = g_array_new(false, false, sizeof(struct context_switch)),
		.stop = stop,
	};
	lives_init(&switches->lives);
	timebase_init(&switches->timebase, clock);
	if (start == SWITCHES_NOW && !begin(switches, error)) {
		switches_close(switches);
		return NULL;
	}
	switches->reader = g_thread_new("switches", keep_rings_empty, switches);
	return switches;
}

static void stop_reader(struct switches *switches)
{
	eventfd_write(switches->stop, 1);
	g_clear_pointer(&switches->reader, g_thread_join);
}

uint64_t switches_finish(struct switches *switches)
{
	stop_reader(switches);

	uint64_t lost = switches->rings ? switches->lives.dropped + rings_lost(switches->rings) : 0;

	if (lost)
		write_waits(switches, lost);
	return lost;
}

void switches_close(struct switches *switches)
{
	stop_reader(switches);
	close(switches->stop);
	g_clear_pointer(&switches->rings, rings_close);
	lives_clear(&switches->lives);
	g_array_unref(switches->batch);
	g_free(switches);
}

void switches_forget(struct switches *switches, uint64_t time)
{
	LOCKED(&switches->lock);
	lives_forget(&switches->lives, time);
}

struct thread_waits *thread_waits_new(struct switches *switches, pid_t tid, uint64_t time)
{
	LOCKED(&switches->lock);

	if (switches->is_refused)
		return NULL;

	struct thread_waits *waits = g_new0(struct thread_waits, 1);

	catch_up(switches);
	waits->switches = switches;
	waits->shortest_wait = timebase_span_ticks(&switches->timebase, SHORTEST_WAIT_NS);
	schedule_init(&waits->schedule);
	lives_claim(&switches->lives, tid, time, &waits->life);
	return waits;
}

void thread_waits_free(struct thread_waits *waits)
{
	LOCKED(&waits->switches->lock);
	if (waits->life)
		waits->life->holder = NULL;
	schedule_clear(&waits->schedule);
	g_free(waits);
}

static void update(struct thread_waits *waits, bool is_last)
{
	struct switches *switches = waits->switches;

	LOCKED(&switches->lock);
	/* The trace will have no waits, so there is no need to say where they are unknown. */
	if (switches->is_refused)
		waits->shortest_wait = UINT64_MAX;
	if (!waits->life)
		return;
	catch_up(switches);
	if (is_last)
		lives_withdraw_assumption(&switches->lives, waits->life, UINT64_MAX);
	lives_hand_over(&switches->lives, waits->life, &waits->schedule);
}

void thread_waits_update(struct thread_waits *waits)
{
	update(waits, false);
}

void thread_waits_finish(struct thread_waits *waits)
{
	update(waits, true);
}

uint64_t thread_waits_end(struct thread_waits *waits)
{
	struct switches *switches = waits->switches;

	LOCKED(&switches->lock);
	catch_up(switches);
	return waits->life && waits->life->end > switches->lives.start ? waits->life->end
	                                                               : UINT64_MAX;
}
