/* cpu.h: the clock, system calls and saved registers of x86-64, and what probes.S offers. */
#pragma once

#include <linux/audit.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ucontext.h>

#include "arch/x86_64/layout.h"

/* The kernel's name for arch_counter() as a clock source. */
#define ARCH_COUNTER_NAME "tsc"
#define ARCH_SYSTEM_CALL_PREFIX "__x64_sys_" /* of the kernel's functions that take them */
#define ARCH_PAGE_ARRAY "vmemmap_base"       /* the kernel's pointer to its first struct page */

#define ARCH_AUDIT_NUMBER AUDIT_ARCH_X86_64

enum {
	ARCH_PAGE_SIZE = 4096,
	ARCH_BRANCH_REACH = INT32_MAX,
};

static inline uint64_t arch_counter(void)
{
	return __builtin_ia32_rdtsc();
}

/* Not before the loads that precede it. */
static inline uint64_t arch_counter_ordered(void)
{
	__asm__ volatile("lfence" ::: "memory");
	return arch_counter();
}

/* Returns -errno on failure, and leaves errno alone. */
static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	/* r12 marks the call as the tracer's own: see bpf.h. */
	__asm__ volatile("lea 1f(%%rip), %%r12; not %%r12; syscall; 1:"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "r12", "memory");
	return number;
}

/* What pthread_self() returns. */
static inline const void *arch_thread_descriptor(void)
{
	const void *descriptor;

	__asm__("mov %%fs:0, %0" : "=r"(descriptor));
	return descriptor;
}

static inline uintptr_t *arch_context_pc(ucontext_t *context)
{
	return (uintptr_t *)&context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t *arch_context_sp(ucontext_t *context)
{
	return (uintptr_t *)&context->uc_mcontext.gregs[REG_RSP];
}

/* The highest stack address that a longjmp to `buffer` abandons. glibc scrambles what it saves. */
static inline uintptr_t arch_longjmp_abandons(const void *buffer)
{
	uintptr_t saved = ((const uintptr_t *)buffer)[6], guard;

	__asm__("mov %%fs:0x30, %0" : "=r"(guard));
	return ((saved >> 17 | saved << 47) ^ guard) - sizeof(uintptr_t);
}

/*
 * The rest is for the runtime alone. Every routine has frame tables, and the probes keep all
 * registers and flags.
 */
#pragma GCC visibility push(hidden)

/* The probes for one clock: where stubs and thunks jump to. */
struct arch_probes {
	void (*enter)(void), (*leave)(void);
};

/* The last leaves all the work to C, so it suits any clock. */
extern const struct arch_probes arch_counter_probes, arch_tick_probes, arch_general_probes;
extern const struct arch_probes arch_meter_probes; /* for a session that aggregates */

/*
 * Two banks of thunks and then their slots. No one frame table suits all unwinders. Those of the
 * exact bank do, but libgcc cannot tell such a frame from its caller and aborts if that one
 * catches. The skewed bank differs from its caller, which nongnu libunwind cannot follow.
 */
extern uint8_t arch_thunks[];
enum bank {
	BANK_EXACT,
	BANK_SKEWED,
};

/* The personality routine that unwinders find for the skewed bank. NULL is none. */
extern void *_Atomic arch_skewed_personality;

/*
 * Where the return address lies of the thunk that an unwinder's context stands at; the caller may
 * then change it. NULL unless the context is libgcc's or nongnu libunwind's.
 */
uintptr_t *arch_thunk_frame(void *context);

/* Writes to `out` the thunk that will run at `address`. */
void arch_write_thunk(uint8_t *out, uintptr_t address, void (*leave)(void));

/* Appends an event to this thread's chunk, atomically against signals. False if there is no
 * room, or if the thread was interrupted.
 */
bool arch_commit(uint64_t time, uint64_t word, const void *payload, size_t size);

/* SIGNAL_GATES handlers, each of which passes its own number on to signals_deliver(). */
extern const uint8_t arch_signal_gates[];

/* What an unwinder follows from frame to frame. */
struct frame_state {
	uintptr_t pc, sp, fp;
};

/* That of the caller of the function that uses this. */
#define ARCH_CALLER_FRAME()                                                                        \
	((struct frame_state){ (uintptr_t)__builtin_return_address(0),                             \
	                       (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t),      \
	                       *(const uintptr_t *)__builtin_frame_address(0) })

/* How far the caller's stack pointer is above that of a thread at `pc`, which lies in a thunk. */
static inline uintptr_t arch_thunk_frame_size(uintptr_t pc)
{
	uintptr_t offset = pc % SLOT_SIZE;

	return ((offset < 5) + (offset >= 17) + (offset >= 23)) * sizeof(uintptr_t);
}

/* Saves these two for heap_call(), and then returns to the caller with what the first holds. */
void arch_allocator_entry(void);

struct arch_call {
	uintptr_t arguments[6], other, result;
};

struct arch_caller {
	uintptr_t fp, other, pc;
};

static inline struct frame_state arch_caller_frame(const struct arch_caller *caller)
{
	return (struct frame_state){ caller->pc, (uintptr_t)(caller + 1), caller->fp };
}

/* The probes of a function whose values are recorded. They call captures_enter() and _leave(). */
void arch_enter_capturing(void);
void arch_leave_capturing(void);

/* The caller's frame, from the registers that those saved at an entry. */
static inline struct frame_state arch_saved_frame(const void *saved)
{
	const uintptr_t *words = saved, *return_address = words + SAVED_SIZE / sizeof(*words);

	return (struct frame_state){ *return_address, (uintptr_t)(return_address + 1),
		                     words[SAVED_RBP / sizeof(*words)] };
}

/* The same, from a function's __builtin_frame_address(0). */
static inline struct frame_state arch_frame_above(const uintptr_t *frame)
{
	return (struct frame_state){ frame[1], (uintptr_t)(frame + 2), frame[0] };
}

/* Has the frame of any function's first instruction. Never run. */
void arch_function_entry(void);

/* A function that does nothing, and the same behind probe CALIBRATION_PROBE. */
void arch_empty_function(void);
void arch_probed_function(void);

/* Sets whether this thread traps after each instruction, and returns whether it did. */
bool arch_set_stepping(bool steps);

/* vfork() between spawn_lend_thread() and spawn_finish_vfork(). */
int arch_vfork(void);

/* clone(), for a thread that ends when `run` returns. `descriptor` must point to itself. */
long arch_start_thread(long flags, void *stack_top, _Atomic uint32_t *tid, void *descriptor,
                       void (*run)(void));

#pragma GCC visibility pop
