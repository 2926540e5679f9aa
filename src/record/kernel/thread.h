/*
 * thread.h: what one thread does in the kernel, from its birth or an exec to the next exec.
 * Its records are paired as they come, and wait as *steps* until they are written: between the
 * events of its stream if it has one, so that they nest under the program's calls.
 */
#pragma once

#include "kernel/bpf/layout.h"
#include "record/calls/pairing.h"

/* A step is a record, of these types if it is about a call. Calls in steps nest perfectly. */
enum {
	STEP_ENTER = KERNEL_ENTRY,
	STEP_CLOSE = KERNEL_RETURN,   /* its id is an enum op */
	STEP_WINDOW = UINT16_MAX - 1, /* tracing has come on since the last step */
	STEP_LOST = UINT16_MAX,       /* its id is a count */
};

struct kernel_process {
	uint64_t start_time, execs; /* with the pid, the key */
	struct process_entry entry;
	uint32_t id; /* 1 + its id in the trace, once it has one */
	uint32_t threads;
	uint64_t born;
};

struct kernel_thread {
	struct kernel_source *source;
	struct kernel_process *process;
	uint64_t task, stack, start_time, born;
	uint64_t own_namespace; /* with own_tid, as in struct thread_identity */
	uint32_t tid, own_tid, losses;
	char name[sizeof(((struct kernel_thread_record *)0)->name)];
	/* After an exec. It takes over once the calls of this one have returned. */
	struct kernel_thread *successor;
	bool has_ended;

	struct kernel_call *calls; /* open ones */
	size_t depth, room;
	uint64_t last_time, on_since;
	GString *steps;
	size_t steps_written; /* in bytes */

	struct scribe *scribe;   /* NULL until it is in the trace; then `own` or its stream's */
	struct pairing *pairing; /* of its stream; or NULL */
	struct scribe own;
	uint64_t late_since; /* when a late event of the stream was first seen; or 0 */
};

/* Each of these returns how many returns have turned out to be missing. */
size_t kernel_thread_take(struct kernel_thread *thread, const struct kernel_record *record);
size_t kernel_thread_close_all(struct kernel_thread *thread, enum op how, uint64_t time);

/* Its open calls end there, since a later return may be that of a call whose entry was lost. */
void kernel_thread_lose(struct kernel_thread *thread, uint32_t count);

void kernel_thread_enter_window(struct kernel_thread *thread, uint64_t start, uint64_t time);

static inline size_t kernel_thread_backlog(const struct kernel_thread *thread)
{
	return thread->steps->len - thread->steps_written;
}
