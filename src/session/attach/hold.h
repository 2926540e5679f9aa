/*
 * hold.h: stops threads of a running process for a moment, with ptrace.
 *
 * Whenever we die they go on as if nothing had happened. Use it only inside hold_run(), with
 * SIGCHLD blocked in all our threads.
 */
#pragma once

#include "protocol/orders.h"
#include "session/attach/sleeps.h"

struct held_thread {
	pid_t tid;
	enum {
		THREAD_FREE,
		THREAD_STOPPING,
		THREAD_HELD,
	} state;
	struct arch_registers registers;
	struct sleep sleep;
};

struct hold {
	struct tracee *tracee;
	GArray *threads;
};

#define HOLDER_NAME "probewire"

/* Runs `work` on a thread of its own, whose end lets go of any thread that would not stop. */
void *hold_run(GThreadFunc work, void *data);

struct hold hold_new(struct tracee *tracee);
void hold_release(struct hold *hold);
#define AUTO_HOLD __attribute__((cleanup(hold_release))) struct hold

static inline struct held_thread *hold_thread(const struct hold *hold, size_t index)
{
	return &g_array_index(hold->threads, struct held_thread, index);
}

/* A thread that has ended is not among those held, which is no failure. */
bool hold_one(struct hold *hold, pid_t tid, GError **error);
bool hold_all(struct hold *hold, pid_t spared, GError **error);

/* Where the threads go on, and the handlers that they may be in: struct held_place, in order. */
GArray *hold_places(const struct hold *hold, bool doubts_frames);
bool hold_move(const struct hold *hold, const GArray *places);

bool thread_is_in_handler(const struct tracee *tracee, const struct held_thread *thread);

/* For call.c. */

enum stop {
	STOP_NONE, /* not by the deadline */
	STOP_ENDED,
	STOP_TRAP,
	STOP_SYSCALL,
};

/* Signals that come meanwhile are passed on, and the thread goes on by the request `resume`. */
enum stop thread_await(struct task task, int resume, uint64_t deadline_ns);

bool thread_read_registers(pid_t tid, struct arch_registers *registers);
bool thread_write_registers(pid_t tid, const struct arch_registers *registers);
uint64_t thread_mask(pid_t tid);
