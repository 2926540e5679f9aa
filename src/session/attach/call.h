/*
 * call.h: makes a held thread call a function, and then holds it as it was.
 *
 * The call is made to look like a signal's handler. So if we die meanwhile, the thread finishes it
 * and goes back to its own work by itself.
 */
#pragma once

#include <sys/ptrace.h>

#include "session/attach/hold.h"

struct call {
	uint64_t function;
	const void *data; /* its first argument points to a copy of this */
	size_t size;
	uint64_t second_argument;

	/* May be NULL. Sees the thread stopped before and after each of its system calls. */
	void (*watch)(struct call *call, pid_t tid, const struct __ptrace_syscall_info *syscall);
	uint64_t copy; /* for that: where the copy is */
};

/* Call it first, before any thread is held. */
bool call_prepare(struct tracee *tracee, GError **error);

/* Whether it has room on its stack, and is in no restartable sequence. */
bool call_is_possible(const struct tracee *tracee, const struct held_thread *thread);

bool call_make(struct tracee *tracee, struct held_thread *thread, struct call *call,
               GError **error);

/* As the last thing before the thread is released, if sleep_was_cut_short(). */
void call_finish_transfer(const struct tracee *tracee, struct held_thread *thread);
