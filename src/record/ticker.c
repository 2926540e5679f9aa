#include "record/ticker.h"

#include <glib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "session/timebase.h"

enum {
	PERIOD_NS = 80 * 1000, /* with the time that a wake-up takes, under the promised 100 us */
	SHORTEST_SLICE_NS = 100 * 1000,
};

struct ticker {
	struct bulletin *bulletin;
	GThread *thread;
	atomic_bool stop;
};

/* The scheduler lets a thread that asks for short slices cut in on busy ones, without privilege. */
static void ask_for_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes;

	prctl(PR_SET_TIMERSLACK, 1);
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0) {
		attributes.runtime = SHORTEST_SLICE_NS;
		syscall(SYS_sched_setattr, 0, &attributes, 0);
	}
}

static void tick(struct bulletin *bulletin)
{
	atomic_store_explicit(&bulletin->tick, read_ticks(bulletin->system_clock),
	                      memory_order_relaxed);
}

static void *run(void *data)
{
	struct ticker *ticker = data;

	ask_for_prompt_wakeups();
	while (!ticker->stop && !ticker->bulletin->stopped) {
		tick(ticker->bulletin);
		nanosleep(&(struct timespec){ .tv_nsec = PERIOD_NS }, NULL);
	}
	return NULL;
}

struct ticker *ticker_start(struct bulletin *bulletin)
{
	struct ticker *ticker = g_new0(struct ticker, 1);

	ticker->bulletin = bulletin;
	tick(bulletin);
	ticker->thread = g_thread_new("tick", run, ticker);
	return ticker;
}

void ticker_stop(struct ticker *ticker)
{
	ticker->stop = true;
	g_thread_join(ticker->thread);
	g_free(ticker);
}
