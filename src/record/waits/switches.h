/*
 * switches.h: sorts the kernel's context switches into a schedule for each thread.
 * Where records are missing the state is unknown, never guessed. Any thread may call it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "protocol/shared.h"
#include "record/waits/schedule.h"

struct switches;
struct life;

/* One thread's share. Only its holder uses it. */
struct thread_waits {
	struct schedule schedule;
	uint64_t shortest_wait; /* in ticks: between events closer than this, it was running */
	struct switches *switches;
	struct life *life; /* NULL if the kernel does not tell of this thread */
};

/* For the program that `launcher` is about to start. It can take tens of milliseconds. */
struct switches *switches_open(pid_t launcher, enum clock_source clock, GError **error);
void switches_close(struct switches *switches);

/* The records that were lost or could not be used. */
uint64_t switches_lost(struct switches *switches);

/* Nobody will ask for the threads that had ended by `time`. */
void switches_forget(struct switches *switches, uint64_t time);

/* For the thread that had the number `tid` when it ran at `time`. */
struct thread_waits *thread_waits_new(struct switches *switches, pid_t tid, uint64_t time);
void thread_waits_free(struct thread_waits *waits);

/* Makes the schedule good for the events that the thread has written so far. */
void thread_waits_update(struct thread_waits *waits);

/* Makes it good for the time after its last event, too. */
void thread_waits_finish(struct thread_waits *waits);
