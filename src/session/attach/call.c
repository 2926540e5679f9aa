#include "session/attach/call.h"

#include <signal.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/error.h"
#include "plan/special.h"
#include "session/timebase.h"

#define PATIENCE_NS UINT64_C(20000000000)

enum {
	STACK_NEED = 64 << 10,
	SEARCH_STEP = 64 << 10,
};

/* The kernel would kill a thread that faults with these blocked. */
#define FAULTS (UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1))

static const struct mapping *first_stack(const struct tracee *tracee)
{
	for (size_t i = tracee->mappings->len; i-- > 0;)
		if (g_str_equal(g_array_index(tracee->mappings, struct mapping, i).path, "[stack]"))
			return &g_array_index(tracee->mappings, struct mapping, i);
	return NULL;
}

/* The one that libc made for the thread: it has the thread's descriptor, and a guard below. */
static const struct mapping *thread_stack(const struct tracee *tracee,
                                          const struct arch_registers *registers)
{
	const struct mapping *stack = mapping_at(tracee->mappings, arch_thread_pointer(registers));
	const struct mapping *guard = stack ? mapping_at(tracee->mappings, stack->start - 1) : NULL;

	return guard && g_str_equal(guard->access, "---p") ? stack : NULL;
}

/*
 * The top of STACK_NEED bytes that the thread does not use, or 0. A coroutine's stack has no known
 * size, so a thread that runs one borrows the far end of its own.
 */
static uint64_t find_room(const struct tracee *tracee, const struct held_thread *thread)
{
	uint64_t sp = arch_stack_pointer(&thread->registers);
	const struct mapping *first = first_stack(tracee);
	const struct mapping *own = thread_stack(tracee, &thread->registers);

	if (first && sp >= first->start && sp < first->end)
		return sp - SLEEP_STACK_ROOM;
	if (own && sp >= own->start && sp < arch_thread_pointer(&thread->registers))
		return sp - own->start > STACK_NEED ? sp - SLEEP_STACK_ROOM : 0;
	if (thread->tid == tracee->task.pid)
		return first && mapping_at(tracee->mappings, sp) ? first->start : 0;
	return own && own->end - own->start > 16 * STACK_NEED ? own->start + STACK_NEED : 0;
}

/* The kernel would restart the sequence now, but not after our call. */
static bool is_in_sequence(const struct tracee *tracee, const struct held_thread *thread)
{
	struct __ptrace_rseq_configuration configuration = { 0 };
	struct rseq_cs sequence;
	uint64_t address;

	ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof(configuration), &configuration);
	return configuration.rseq_abi_pointer &&
	       tracee_read(tracee, configuration.rseq_abi_pointer + offsetof(struct rseq, rseq_cs),
	                   &address, sizeof(address)) &&
	       tracee_read(tracee, address, &sequence, sizeof(sequence)) &&
	       arch_resume_pc(&thread->registers) - sequence.start_ip < sequence.post_commit_offset;
}

bool call_is_possible(const struct tracee *tracee, const struct held_thread *thread)
{
	return thread->state == THREAD_HELD && find_room(tracee, thread) &&
	       !is_in_sequence(tracee, thread);
}

bool call_prepare(struct tracee *tracee, GError **error)
{
	const size_t size = sizeof(ARCH_SIGRETURN_CODE) - 1;
	const struct mapping *code = tracee_find_file(tracee, LIBC);
	g_autofree char *text = g_malloc(SEARCH_STEP);

	while (code && code->access[2] != 'x')
		code++;
	for (uint64_t at = code ? code->start : 0;
	     code && !tracee->sigreturn && tracee_read(tracee, at, text, SEARCH_STEP);
	     at += SEARCH_STEP - size) {
		const char *found = memmem(text, SEARCH_STEP, ARCH_SIGRETURN_CODE, size);

		if (found)
			tracee->sigreturn = at + (found - text);
	}
	return tracee->sigreturn ||
	       fail(error, ERROR_FAILED, "cannot trace %s: it does not run on glibc's " LIBC,
	            tracee->title);
}

static bool set_mask(pid_t tid, uint64_t mask)
{
	return !ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
}

static bool save(const struct held_thread *thread, struct arch_thread_state *state)
{
	struct iovec vectors = { state->vectors, sizeof(state->vectors) };

	state->registers = thread->registers;
	state->mask = thread_mask(thread->tid);
	state->vectors_kind = ARCH_VECTOR_REGISTERS;
	while (ptrace(PTRACE_GETREGSET, thread->tid, state->vectors_kind, &vectors)) {
		if (errno != ENODEV || state->vectors_kind == NT_PRFPREG)
			return false;
		state->vectors_kind = NT_PRFPREG;
	}
	state->vectors_size = vectors.iov_len;
	return true;
}

static uint64_t copy_for(const struct tracee *tracee, const struct held_thread *thread,
                         const struct call *call)
{
	return (find_room(tracee, thread) - call->size) & -ARCH_FRAME_ALIGNMENT;
}

/* The registers are what commits the thread to the call. Until then nothing has happened. */
static bool begin(const struct tracee *tracee, const struct held_thread *thread,
                  const struct arch_thread_state *state, struct call *call)
{
	g_autofree uint8_t *frame = g_malloc(ARCH_MAX_FRAME_SIZE);
	struct arch_registers registers;

	call->copy = copy_for(tracee, thread, call);

	struct arch_forged_call forged = { call->function,
		                           { call->copy, call->second_argument },
		                           tracee->sigreturn,
		                           call->copy - ARCH_MAX_FRAME_SIZE };
	size_t size = arch_forge_call(state, &forged, frame, &registers);

	return tracee_write(tracee, forged.stack, frame, size) &&
	       tracee_write(tracee, call->copy, call->data, call->size) &&
	       thread_write_registers(thread->tid, &registers);
}

void call_finish_transfer(const struct tracee *tracee, struct held_thread *thread)
{
	g_autofree struct arch_thread_state *state = g_new(struct arch_thread_state, 1);
	struct transfer transfer = { *arch_syscall_number(&thread->registers),
		                     *arch_syscall_result(&thread->registers),
		                     { 0 } };
	struct call call = { .function = tracee->transfer,
		             .data = &transfer,
		             .size = sizeof(transfer) };
	uint64_t sp = arch_stack_pointer(&thread->registers);

	for (unsigned i = 0; i < G_N_ELEMENTS(transfer.arguments); i++)
		transfer.arguments[i] = *arch_syscall_argument(&thread->registers, i);
	call.second_argument =
		copy_for(tracee, thread, &call) - ARCH_MAX_FRAME_SIZE + arch_frame_result_at();
	/* It may take for ever, so the frame cannot lie on a stack that is only borrowed. */
	if (tracee->transfer && find_room(tracee, thread) == sp - SLEEP_STACK_ROOM &&
	    save(thread, state))
		begin(tracee, thread, state, &call);
}

/* Runs the thread until it is about to return from our frame. */
static bool follow(struct task task, struct call *call, uint64_t deadline_ns)
{
	for (;;) {
		struct __ptrace_syscall_info syscall = { 0 };

		ptrace(PTRACE_SYSCALL, task.tid, 0, 0);

		enum stop stop = thread_await(task, PTRACE_SYSCALL, deadline_ns);

		if (stop == STOP_NONE || stop == STOP_ENDED)
			return false;
		ptrace(PTRACE_GET_SYSCALL_INFO, task.tid, sizeof(syscall), &syscall);
		if (syscall.op == PTRACE_SYSCALL_INFO_ENTRY &&
		    syscall.entry.nr == SYS_rt_sigreturn &&
		    syscall.stack_pointer - (call->copy - ARCH_MAX_FRAME_SIZE) <
		            ARCH_MAX_FRAME_SIZE)
			return true;
		if (stop == STOP_SYSCALL && call->watch)
			call->watch(call, task.tid, &syscall);
	}
}

/*
 * That return would make the kernel forget how much of a sleep is left. So we put the state back
 * ourselves, at a stop like the first. Up to the last step, the thread would still return by
 * itself.
 */
static bool end(const struct tracee *tracee, struct task task, struct arch_thread_state *state,
                uint64_t deadline_ns)
{
	struct arch_registers registers;

	if (!thread_read_registers(task.tid, &registers))
		return false;
	*arch_syscall_number(&registers) = SYS_getpid;
	arch_set_resume_pc(&registers, tracee->sigreturn);
	return thread_write_registers(task.tid, &registers) &&
	       !ptrace(PTRACE_INTERRUPT, task.tid, 0, 0) && !ptrace(PTRACE_CONT, task.tid, 0, 0) &&
	       thread_await(task, PTRACE_CONT, deadline_ns) == STOP_TRAP &&
	       !ptrace(PTRACE_SETREGSET, task.tid, state->vectors_kind,
	               &(struct iovec){ state->vectors, state->vectors_size }) &&
	       set_mask(task.tid, state->mask) &&
	       thread_write_registers(task.tid, &state->registers);
}

bool call_make(struct tracee *tracee, struct held_thread *thread, struct call *call, GError **error)
{
	g_autofree struct arch_thread_state *state = g_new(struct arch_thread_state, 1);
	struct task task = { tracee->task.pid, thread->tid };
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;

	if (!save(thread, state) || !begin(tracee, thread, state, call))
		return fail_errno(error, "cannot make a thread of %s call the runtime",
		                  tracee->title);
	set_mask(thread->tid, ~FAULTS | state->mask);
	if (follow(task, call, deadline_ns) && end(tracee, task, state, deadline_ns))
		return true;
	thread->state = THREAD_STOPPING;
	return fail(error, ERROR_FAILED,
	            task_runs(task) ? "%s waits for a lock that one of its threads does not release"
	                            : "%s has ended",
	            tracee->title);
}
