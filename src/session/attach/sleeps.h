/*
 * sleeps.h: hides a stop from the system call that it interrupts.
 *
 * The kernel restarts most calls by itself, with the time that is left. A few it lets fail with
 * EINTR, epoll_wait() among them. We restart those, and take the time that they have already
 * waited off their timeout. One that has transferred some of its bytes returns with that; the
 * runtime does the rest.
 */
#pragma once

#include "arch/arch.h"
#include "session/attach/tracee.h"

struct sleep {
	uint64_t deadline_ns; /* 0 unless the thread is in such a call, with a timeout */
	uint64_t timeout_ns;
	long switches; /* how often it had gone to sleep by then */
};

/* What a call's timeout may be given as, in memory just beyond the thread's red zone. */
enum {
	SLEEP_STACK_ROOM = ARCH_RED_ZONE + 32
};

/* Before the thread is stopped. It may move the calling thread to another CPU. */
struct sleep sleep_observe(const struct tracee *tracee, pid_t tid);

/* Asks a seized thread to stop, and forgets a sleep that may have ended before that. */
void sleep_interrupt(const struct tracee *tracee, pid_t tid, struct sleep *sleep);

/* Whether the stop may have made its call return with only a part of the bytes transferred. */
bool sleep_was_cut_short(struct arch_registers *registers);

/* Once it has stopped: whether that was the sleep which the stop interrupted. */
bool sleep_is_same(const struct tracee *tracee, pid_t tid, struct sleep sleep);

/* Each returns whether it has changed the registers: on the stop, and just before its end. */
bool sleep_restart(struct arch_registers *registers);
bool sleep_shorten(const struct tracee *tracee, struct sleep sleep,
                   struct arch_registers *registers);
