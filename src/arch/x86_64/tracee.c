#include "arch/tracee.h"

#include <cpuid.h>
#include <signal.h>
#include <string.h>

enum {
	SYSCALL_SIZE = 2,
	USER_CODE_SEGMENT = 0x33,
	TRAP_FLAG = 1 << 8,
	DIRECTION_FLAG = 1 << 10,
	/* In a frame that we forge. A function starts a word off its alignment. */
	HEAD_AT = sizeof(uint64_t),
	VECTORS_AT = 8 * ARCH_FRAME_ALIGNMENT,
	/* In the layout of XSAVE. */
	SOFTWARE_BYTES_AT = 464,
	FEATURES_IN_USE_AT = 512,
	LEAST_VECTORS_SIZE = 576,
	LEGACY_FEATURES = 3,
	XSAVE_LEAF = 0xd,
};

/* The kernel's, whose mask is shorter than libc's. */
struct signal_frame {
	uint64_t return_address, flags, link;
	stack_t alternate_stack;
	mcontext_t context;
	uint64_t mask;
};

_Static_assert(sizeof(struct signal_frame) == ARCH_SIGNAL_FRAME_WORDS * sizeof(uint64_t), "");

bool arch_will_restart(const struct arch_registers *registers)
{
	int64_t result = registers->user.rax;

	return (int64_t)registers->user.orig_rax >= 0 &&
	       (result == RESTART_WITH_REST ||
	        (result <= RESTART_IF_ASKED && result >= RESTART_UNLESS_HANDLED));
}

uint64_t arch_resume_pc(const struct arch_registers *registers)
{
	return registers->user.rip - (arch_will_restart(registers) ? SYSCALL_SIZE : 0);
}

void arch_set_resume_pc(struct arch_registers *registers, uint64_t pc)
{
	registers->user.rip += pc - arch_resume_pc(registers);
}

uint64_t arch_stack_pointer(const struct arch_registers *registers)
{
	return registers->user.rsp;
}

uint64_t arch_thread_pointer(const struct arch_registers *registers)
{
	return registers->user.fs_base;
}

int64_t *arch_syscall_number(struct arch_registers *registers)
{
	return (int64_t *)&registers->user.orig_rax;
}

int64_t *arch_syscall_result(struct arch_registers *registers)
{
	return (int64_t *)&registers->user.rax;
}

uint64_t *arch_syscall_argument(struct arch_registers *registers, unsigned index)
{
	struct user_regs_struct *user = &registers->user;
	void *const arguments[] = { &user->rdi, &user->rsi, &user->rdx,
		                    &user->r10, &user->r8,  &user->r9 };

	return arguments[index];
}

/* The kernel refuses a frame with room for features that the thread has never asked for. */
static uint32_t size_for(uint64_t features)
{
	uint32_t size = LEAST_VECTORS_SIZE;

	for (unsigned feature = 2; feature < 64; feature++) {
		unsigned length, offset, unused;

		if (features >> feature & 1 &&
		    __get_cpuid_count(XSAVE_LEAF, feature, &length, &offset, &unused, &unused) &&
		    offset + length > size)
			size = offset + length;
	}
	return size;
}

static size_t write_vectors(const struct arch_thread_state *state, uint8_t *out)
{
	const uint32_t end_mark = FP_XSTATE_MAGIC2;
	uint64_t features;

	if (state->vectors_kind == NT_PRFPREG) {
		memcpy(out, state->vectors, state->vectors_size);
		return state->vectors_size;
	}
	memcpy(&features, state->vectors + FEATURES_IN_USE_AT, sizeof(features));

	uint32_t size = size_for(features);
	struct _fpx_sw_bytes description = {
		FP_XSTATE_MAGIC1, size + sizeof(end_mark), features | LEGACY_FEATURES, size, { 0 }
	};

	memcpy(out, state->vectors, size);
	memcpy(out + SOFTWARE_BYTES_AT, &description, sizeof(description));
	memcpy(out + size, &end_mark, sizeof(end_mark));
	return size + sizeof(end_mark);
}

/* A return from a handler restarts nothing, so the context is that from before the system call. */
static mcontext_t context_of(const struct arch_registers *registers)
{
	const struct user_regs_struct *user = &registers->user;

	return (mcontext_t){ .gregs = {
				     user->r8,
				     user->r9,
				     user->r10,
				     user->r11,
				     user->r12,
				     user->r13,
				     user->r14,
				     user->r15,
				     user->rdi,
				     user->rsi,
				     user->rbp,
				     user->rbx,
				     user->rdx,
				     arch_will_restart(registers) ? user->orig_rax : user->rax,
				     user->rcx,
				     user->rsp,
				     arch_resume_pc(registers),
				     user->eflags,
				     user->cs | user->ss << 48,
			     } };
}

size_t arch_frame_result_at(void)
{
	return HEAD_AT + offsetof(struct signal_frame, context.gregs[REG_RAX]);
}

size_t arch_forge_call(const struct arch_thread_state *state, const struct arch_forged_call *call,
                       uint8_t *frame, struct arch_registers *registers)
{
	struct signal_frame head = {
		.return_address = call->sigreturn,
		/* The kernel ignores a setting that makes no sense, so the thread's own stays. */
		.alternate_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
		.context = context_of(&state->registers),
		.mask = state->mask,
	};

	head.context.fpregs = (void *)(call->stack + VECTORS_AT);
	memset(frame, 0, VECTORS_AT);
	memcpy(frame + HEAD_AT, &head, sizeof(head));
	*registers = state->registers;
	registers->user.orig_rax = -1;
	registers->user.rip = call->function;
	registers->user.rsp = call->stack + HEAD_AT;
	registers->user.rdi = call->arguments[0];
	registers->user.rsi = call->arguments[1];
	registers->user.eflags &= ~(TRAP_FLAG | DIRECTION_FLAG);
	return VECTORS_AT + write_vectors(state, frame + VECTORS_AT);
}

bool arch_is_signal_frame(const uint64_t *words, uint64_t address, struct arch_interruption *found)
{
	const uint64_t farthest_vectors = 1024;
	struct signal_frame frame;

	if ((uint16_t)words[offsetof(struct signal_frame, context.gregs[REG_CSGSFS]) /
	                    sizeof(*words)] != USER_CODE_SEGMENT)
		return false;
	memcpy(&frame, words, sizeof(frame));
	*found = (struct arch_interruption){ frame.context.gregs[REG_RIP], frame.mask };
	/* The frames that we forge have no flags. */
	return frame.flags && !frame.link &&
	       (uint64_t)frame.context.fpregs - address < farthest_vectors;
}
