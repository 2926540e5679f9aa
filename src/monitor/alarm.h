/* alarm.h: lets a watcher's thread sleep until a time, some input, or the end of the session. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/units.h"
#include "session/timebase.h"

#define MIN_INTERVAL_NS UINT64_C(10000000)
#define MIN_INTERVAL_RULE "--interval must be 10ms or more"

struct alarm {
	GThread *thread;
	int stop; /* an eventfd */
};

static inline void alarm_start_thread(struct alarm *alarm, GThreadFunc run, void *data)
{
	alarm->stop = eventfd(0, EFD_CLOEXEC);
	alarm->thread = g_thread_new("watch", run, data);
}

static inline void alarm_stop_thread(struct alarm *alarm)
{
	if (!alarm->thread)
		return;
	eventfd_write(alarm->stop, 1);
	g_thread_join(g_steal_pointer(&alarm->thread));
	close(alarm->stop);
}

/* `polls[0]` is its own; the others are the caller's. False once the thread must stop. */
static inline bool alarm_sleep(const struct alarm *alarm, uint64_t until_ns, struct pollfd *polls,
                               size_t count)
{
	uint64_t now = monotonic_ns(), left = until_ns - MIN(until_ns, now);

	polls[0] = (struct pollfd){ .fd = alarm->stop, .events = POLLIN };
	ppoll(polls, count, &(struct timespec){ left / SECOND_NS, left % SECOND_NS }, NULL);
	return !polls[0].revents;
}
