/*
 * switches.h: records when the threads of a process and of its descendants run, and hands each
 * thread its schedule. Any thread may call it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "protocol/shared.h"
#include "record/waits/schedule.h"
#include "trace/writer.h"

struct switches;
struct life;

/* One thread's share. Only its holder uses it. */
struct thread_waits {
	struct schedule schedule;
	uint64_t shortest_wait; /* in ticks: between events closer than this, it was running */
	struct switches *switches;
	struct life *life; /* NULL if the kernel does not tell of this thread */
};

enum switches_start {
	SWITCHES_NOW,  /* which can take tens of milliseconds */
	SWITCHES_SOON, /* in the background, and silently never if the kernel refuses */
};

/* For the process `root` and its descendants, present and future, but not for this one. */
struct switches *switches_open(pid_t root, enum switches_start start, enum clock_source clock,
                               struct trace_writer *writer, GError **error);
void switches_close(struct switches *switches);

/* After the last event. Returns how many records were lost or could not be used. */
uint64_t switches_finish(struct switches *switches);

/* Nobody will ask for the threads that had ended by `time`. */
void switches_forget(struct switches *switches, uint64_t time);

/* For the thread that had the number `tid` when it ran at `time`. */
struct thread_waits *thread_waits_new(struct switches *switches, pid_t tid, uint64_t time);
void thread_waits_free(struct thread_waits *waits);

/* Makes the schedule good for the events that the thread has written so far. */
void thread_waits_update(struct thread_waits *waits);

/* Makes it good for the time after its last event, too. */
void thread_waits_finish(struct thread_waits *waits);

/* When the thread exited or called exec; UINT64_MAX if the kernel has not told. */
uint64_t thread_waits_end(struct thread_waits *waits);
