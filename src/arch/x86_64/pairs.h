/* pairs.h: reads and changes a struct slot_total, aligned to 16 bytes, as one. Needs no library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "arch/x86_64/layout.h"
#include "base/slots.h"

#define ARCH_QUOTE(text) #text
#define ARCH_LONG(macro) ".long " ARCH_QUOTE(macro) "\n"

/* Not below the number of CPUs if the thread has no restartable sequences. */
static inline uint32_t arch_current_cpu(ptrdiff_t rseq)
{
	uint32_t cpu;

	__asm__ volatile("mov %%fs:4(%1), %0" : "=r"(cpu) : "r"(rseq));
	return cpu;
}

/*
 * Opens a restartable sequence, which goes to `failed` if the thread is on another CPU or is
 * interrupted before its last store. Starting again would never end under single-stepping.
 */
#define ARCH_SEQUENCE(body)                                                                        \
	"jmp 0f\n.byte 0x0f, 0xb9, 0x3d\n" ARCH_LONG(                                              \
		RSEQ_SIGNATURE) "4: jmp %l[failed]\n"                                              \
				"0: lea 3f(%%rip), %%rcx\n"                                        \
				"mov %%rcx, %%fs:8(%[rseq])\n"                                     \
				"1: cmp %%fs:4(%[rseq]), %[cpu]\n"                                 \
				"jne %l[failed]\n" body "2: .pushsection .data.rel.ro, \"aw\"\n"   \
				".p2align 5\n"                                                     \
				"3: .quad 0, 1b, 2b - 1b, 4b\n"                                    \
				".popsection"

/* Code built without vector registers runs where the program may be using any of them. */
#ifdef __SSE2__
#define ARCH_VECTOR_CLOBBER , "xmm15"
#define ARCH_SAVE_VECTOR(place) (void)(place)
#define ARCH_RESTORE_VECTOR(place) (void)(place)
#else
#define ARCH_VECTOR_CLOBBER
#define ARCH_SAVE_VECTOR(place) __asm__ volatile("movups %%xmm15, %0" : "=m"(*(place)))
#define ARCH_RESTORE_VECTOR(place) __asm__ volatile("movups %0, %%xmm15" : : "m"(*(place)))
#endif

/*
 * Counts a value in a pair that only threads on `cpu` change. One store commits both halves. False,
 * with nothing done, if the thread is on another CPU or was interrupted, or if the sum `may_wrap`
 * and would.
 */
static inline __attribute__((always_inline)) bool arch_add_on_cpu(ptrdiff_t rseq, uint32_t cpu,
                                                                  struct slot_total *pair,
                                                                  uint64_t value, bool may_wrap)
{
	static const _Alignas(16) struct slot_total one = { .count = 1 };
	struct slot_total saved;

	ARCH_SAVE_VECTOR(&saved);
	/* clang-format off */
#define ADD_PAIR(check)                                                                            \
	__asm__ goto(ARCH_SEQUENCE(check "movq %[value], %%xmm15\n"                                \
	                                 "pslldq $8, %%xmm15\n"                                    \
	                                 "por %[one], %%xmm15\n"                                   \
	                                 "paddq %[pair], %%xmm15\n"                              \
	                                 "movdqa %%xmm15, %[pair]\n")                            \
	             : : [rseq] "r"(rseq), [cpu] "r"(cpu), [pair] "m"(*pair), [value] "r"(value),   \
	                 [one] "m"(one), [sum] "m"(pair->sum)                                                            \
	             : "rcx", "cc", "memory" ARCH_VECTOR_CLOBBER : failed)
	/* clang-format on */
	if (may_wrap)
		ADD_PAIR("mov %[sum], %%rcx\nadd %[value], %%rcx\njc %l[failed]\n");
	else
		ADD_PAIR("");
#undef ADD_PAIR
	ARCH_RESTORE_VECTOR(&saved);
	return true;
failed:
	ARCH_RESTORE_VECTOR(&saved);
	return false;
}

/* The same for a value of 0. */
static inline __attribute__((always_inline)) bool arch_count_on_cpu(ptrdiff_t rseq, uint32_t cpu,
                                                                    struct slot_total *pair)
{
	__asm__ goto(ARCH_SEQUENCE("incq (%[pair])\n")
	             :
	             : [rseq] "r"(rseq), [cpu] "r"(cpu), [pair] "r"(pair)
	             : "rcx", "cc", "memory"
	             : failed);
	return true;
failed:
	return false;
}

/* The kernel reads the descriptor of the latest sequence until it is told to stop. */
static inline void arch_forget_sequence(ptrdiff_t rseq)
{
	__asm__ volatile("movq $0, %%fs:8(%0)" : : "r"(rseq));
}

/* A locked compare-and-swap. On failure `*seen` becomes what the pair holds. */
static inline bool arch_replace_pair(struct slot_total *pair, struct slot_total *seen,
                                     struct slot_total wanted)
{
	bool replaced;

	__asm__ volatile("lock cmpxchg16b %1"
	                 : "=@ccz"(replaced), "+m"(*pair), "+a"(seen->count), "+d"(seen->sum)
	                 : "b"(wanted.count), "c"(wanted.sum)
	                 : "memory");
	return replaced;
}

#ifdef __SSE2__
#define ARCH_READS_PAIRS

static inline struct slot_total arch_read_pair(const struct slot_total *pair)
{
	uint64_t halves __attribute__((vector_size(16)));

	__asm__ volatile("movdqa %1, %0" : "=x"(halves) : "m"(*pair) : "memory");
	return (struct slot_total){ halves[0], halves[1] };
}
#endif
