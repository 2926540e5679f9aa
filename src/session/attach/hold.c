#include "session/attach/hold.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/error.h"
#include "session/attach/call.h"
#include "session/timebase.h"

#define PATIENCE_NS UINT64_C(3000000000)

enum {
	CHECK_NS = 10 * 1000 * 1000,
	/* Frames of signals are sought this far up a stack. */
	SEARCHED_WORDS = (32 << 10) / sizeof(uint64_t),
};

void *hold_run(GThreadFunc work, void *data)
{
	return g_thread_join(g_thread_new(HOLDER_NAME, work, data));
}

bool thread_read_registers(pid_t tid, struct arch_registers *registers)
{
	return !ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS,
	               &(struct iovec){ registers, sizeof(*registers) });
}

bool thread_write_registers(pid_t tid, const struct arch_registers *registers)
{
	return !ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS,
	               &(struct iovec){ (void *)registers, sizeof(*registers) });
}

uint64_t thread_mask(pid_t tid)
{
	uint64_t mask = 0;

	ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask);
	return mask;
}

static bool take_registers(pid_t tid, struct arch_registers *registers)
{
	return thread_read_registers(tid, registers) &&
	       (!sleep_restart(registers) || thread_write_registers(tid, registers));
}

/* Even a signal that is ignored interrupts a thread that has a tracer. */
static void pass_signal(pid_t tid, int signal, int resume)
{
	struct arch_registers registers;

	take_registers(tid, &registers);
	if (resume == PTRACE_CONT)
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	ptrace(resume, tid, 0, (long)signal);
}

/* The stop stays unreaped: a signal that it is for is then delivered even if we die. */
static enum stop look_at(pid_t tid, int resume)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL))
		return STOP_ENDED;
	if (!info.si_pid)
		return STOP_NONE;
	if (info.si_code != CLD_TRAPPED) {
		waitpid(tid, NULL, __WALL | WNOHANG);
		return STOP_ENDED;
	}
	if (info.si_status >> 8 == PTRACE_EVENT_STOP)
		return STOP_TRAP;
	if (info.si_status == (SIGTRAP | 0x80))
		return STOP_SYSCALL;
	pass_signal(tid, info.si_status, resume);
	return STOP_NONE;
}

static bool await_news(void)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	return sigtimedwait(&child, NULL, &(struct timespec){ .tv_nsec = CHECK_NS }) > 0;
}

enum stop thread_await(struct task task, int resume, uint64_t deadline_ns)
{
	enum stop stop;

	while (!(stop = look_at(task.tid, resume)) && monotonic_ns() < deadline_ns)
		/* The end of a first thread is not reported while others live. */
		if (!await_news() && !task_runs(task))
			return look_at(task.tid, resume) ?: STOP_ENDED;
	return stop;
}

struct hold hold_new(struct tracee *tracee)
{
	return (struct hold){ tracee, g_array_new(false, false, sizeof(struct held_thread)) };
}

static void release(const struct hold *hold, struct held_thread *thread)
{
	if (thread->state == THREAD_HELD &&
	    sleep_shorten(hold->tracee, thread->sleep, &thread->registers))
		thread_write_registers(thread->tid, &thread->registers);
	if (thread->state == THREAD_HELD && sleep_was_cut_short(&thread->registers))
		call_finish_transfer(hold->tracee, thread);
	if (thread->state == THREAD_STOPPING && look_at(thread->tid, PTRACE_CONT) == STOP_TRAP)
		take_registers(thread->tid, &thread->registers);
	/* It fails for one that was killed, which waits for us to reap it. */
	if (thread->state != THREAD_FREE && ptrace(PTRACE_DETACH, thread->tid, 0, 0))
		look_at(thread->tid, PTRACE_CONT);
}

void hold_release(struct hold *hold)
{
	/* Those that were running first: the sleepers have nothing to do. */
	for (int sleepers = 0; hold->threads && sleepers < 2; sleepers++)
		for (size_t i = 0; i < hold->threads->len; i++)
			if (arch_will_restart(&hold_thread(hold, i)->registers) == sleepers)
				release(hold, hold_thread(hold, i));
	g_clear_pointer(&hold->threads, g_array_unref);
}

static void add_thread(struct hold *hold, pid_t tid)
{
	struct held_thread thread = { .tid = tid, .sleep = sleep_observe(hold->tracee, tid) };

	g_array_append_val(hold->threads, thread);
}

static bool seize(const struct hold *hold, struct held_thread *thread, GError **error)
{
	if (ptrace(PTRACE_SEIZE, thread->tid, 0, PTRACE_O_TRACESYSGOOD) == 0) {
		thread->state = THREAD_STOPPING;
		sleep_interrupt(hold->tracee, thread->tid, &thread->sleep);
		return true;
	}

	int cause = errno;

	if (cause == ESRCH || !task_runs((struct task){ hold->tracee->task.pid, thread->tid }))
		return true;
	errno = cause;
	return tracee_explain_refusal(hold->tracee, thread->tid, error);
}

static bool await_stop(const struct hold *hold, struct held_thread *thread, uint64_t deadline_ns)
{
	struct task task = { hold->tracee->task.pid, thread->tid };
	enum stop stop = thread->state == THREAD_STOPPING
	                         ? thread_await(task, PTRACE_CONT, deadline_ns)
	                         : STOP_ENDED;

	if (stop == STOP_NONE)
		return false;
	thread->state = stop == STOP_TRAP && take_registers(thread->tid, &thread->registers)
	                        ? THREAD_HELD
	                        : THREAD_FREE;
	if (!sleep_is_same(hold->tracee, thread->tid, thread->sleep))
		thread->sleep = (struct sleep){ 0 };
	return true;
}

/* Stops the threads from `first` on, all at once. Those that have ended leave the list. */
static bool stop_threads(struct hold *hold, size_t first, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
	bool is_allowed = true;
	pid_t stuck = 0;

	for (size_t i = first; is_allowed && i < hold->threads->len; i++)
		is_allowed = seize(hold, hold_thread(hold, i), error);
	for (size_t i = first; i < hold->threads->len; i++)
		if (!await_stop(hold, hold_thread(hold, i), deadline_ns))
			stuck = hold_thread(hold, i)->tid;
	for (size_t i = hold->threads->len; i-- > first;)
		if (hold_thread(hold, i)->state == THREAD_FREE)
			g_array_remove_index(hold->threads, i);
	if (stuck && is_allowed)
		return fail(error, ERROR_FAILED,
		            "thread %d of %s is stuck in the kernel, and does not stop; try again "
		            "when it has come out",
		            stuck, hold->tracee->title);
	return is_allowed;
}

bool hold_one(struct hold *hold, pid_t tid, GError **error)
{
	if (!tracee_check_thawed(hold->tracee, error))
		return false;
	add_thread(hold, tid);
	return stop_threads(hold, hold->threads->len - 1, error);
}

bool hold_all(struct hold *hold, pid_t spared, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	if (!tracee_check_thawed(hold->tracee, error))
		return false;
	g_hash_table_add(seen, GINT_TO_POINTER(spared));
	/* A thread may start another until it is held. */
	for (;;) {
		g_autoptr(GArray) tids = tasks_in(hold->tracee->task.pid);
		size_t first = hold->threads->len;

		for (const pid_t *tid = (const pid_t *)tids->data; *tid; tid++)
			if (g_hash_table_add(seen, GINT_TO_POINTER(*tid)))
				add_thread(hold, *tid);
		if (first == hold->threads->len)
			return true;
		if (!stop_threads(hold, first, error))
			return false;
	}
}

/*
 * Appends what the frames of signals on the thread's stack have interrupted. Some may be left over
 * in memory that is not in use. A handler that runs has mostly changed the mask, which tells.
 */
static void find_frames(const struct tracee *tracee, const struct held_thread *thread,
                        bool doubts_frames, GArray *places)
{
	uint64_t words[SEARCHED_WORDS], mask = doubts_frames ? thread_mask(thread->tid) : 0;
	/* On its way out of a handler, a thread has popped the frame's first word. */
	uint64_t start =
		(arch_stack_pointer(&thread->registers) & -sizeof(*words)) - sizeof(*words);
	const struct mapping *stack = mapping_at(tracee->mappings, start);
	ssize_t size = pread(tracee->memory, words,
	                     stack ? MIN(sizeof(words), stack->end - start) : sizeof(words), start);
	struct arch_interruption found;

	for (ssize_t i = 0; i + ARCH_SIGNAL_FRAME_WORDS <= size / (ssize_t)sizeof(*words); i++)
		if (arch_is_signal_frame(words + i, start + i * sizeof(*words), &found) &&
		    (!doubts_frames || found.mask != mask))
			g_array_append_vals(places, &(struct held_place){ found.pc, 0 }, 1);
}

bool thread_is_in_handler(const struct tracee *tracee, const struct held_thread *thread)
{
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct held_place));

	find_frames(tracee, thread, true, places);
	return places->len;
}

GArray *hold_places(const struct hold *hold, bool doubts_frames)
{
	GArray *places = g_array_new(false, false, sizeof(struct held_place));

	for (size_t i = 0; i < hold->threads->len; i++) {
		uint64_t pc = arch_resume_pc(&hold_thread(hold, i)->registers);

		g_array_append_vals(places, &(struct held_place){ pc, pc }, 1);
		find_frames(hold->tracee, hold_thread(hold, i), doubts_frames, places);
	}
	g_array_sort(places, compare_leading_u64);
	return places;
}

bool hold_move(const struct hold *hold, const GArray *places)
{
	for (size_t i = 0; i < places->len; i++) {
		const struct held_place *place = &g_array_index(places, struct held_place, i);
		bool moves = place->destination && place->destination != place->address;

		for (size_t j = 0; moves && j < hold->threads->len; j++) {
			struct held_thread *thread = hold_thread(hold, j);

			if (arch_resume_pc(&thread->registers) != place->address)
				continue;
			arch_set_resume_pc(&thread->registers, place->destination);
			if (!thread_write_registers(thread->tid, &thread->registers))
				return false;
		}
	}
	return true;
}
