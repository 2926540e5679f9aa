/* pairs.h: reads and changes a struct slot_total, aligned to 16 bytes, as one. Needs no library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/slots.h"

/* Not below the number of CPUs if the thread has no restartable sequences. */
static inline uint32_t arch_current_cpu(ptrdiff_t rseq)
{
	uint32_t cpu;

	__asm__ volatile("mov %%fs:4(%1), %0" : "=r"(cpu) : "r"(rseq));
	return cpu;
}

/* Code built without vector registers runs where the program may be using any of them. */
#ifdef __SSE2__
#define ARCH_BORROW_VECTOR(instruction)
#define ARCH_VECTOR_CLOBBER , "xmm15"
#else
#define ARCH_BORROW_VECTOR(instruction) instruction "\n"
#define ARCH_VECTOR_CLOBBER
#endif

/*
 * Counts a value in a pair that only threads on `cpu` change, in a restartable sequence whose one
 * store commits both halves. False, with nothing done, if the thread was moved or interrupted, or
 * if the sum would wrap.
 */
static inline __attribute__((always_inline)) bool
arch_add_on_cpu(ptrdiff_t rseq, uint32_t cpu, struct slot_total *pair, uint64_t value)
{
	static const _Alignas(16) struct slot_total one = { .count = 1 };
	struct slot_total saved;
	uint64_t scratch;

	/* clang-format off */
	__asm__ volatile(
		ARCH_BORROW_VECTOR("movups %%xmm15, %[saved]")
		"lea 3f(%%rip), %[scratch]\n"
		"mov %[scratch], %%fs:8(%[rseq])\n"
		"1: cmp %%fs:4(%[rseq]), %[cpu]\n"
		"jne 4f\n"
		"mov 8(%[pair]), %[scratch]\n"
		"add %[value], %[scratch]\n"
		"jc 4f\n"
		"movq %[value], %%xmm15\n"
		"pslldq $8, %%xmm15\n"
		"por %[one], %%xmm15\n"
		"paddq (%[pair]), %%xmm15\n"
		"movdqa %%xmm15, (%[pair])\n"
		"2: xor %k[scratch], %k[scratch]\n"
		"jmp 5f\n"
		".byte 0x0f, 0xb9, 0x3d\n" /* ud1, with the signature that the kernel looks for */
		".long 0x53053053\n"
		"4: mov $1, %k[scratch]\n"
		"5:\n"
		ARCH_BORROW_VECTOR("movups %[saved], %%xmm15")
		".pushsection .data.rel.ro, \"aw\"\n"
		".p2align 5\n"
		"3: .quad 0, 1b, 2b - 1b, 4b\n"
		".popsection"
		: [scratch] "=&r"(scratch), [saved] "=m"(saved)
		: [rseq] "r"(rseq), [cpu] "r"(cpu), [pair] "r"(pair), [value] "r"(value),
		  [one] "m"(one)
		: "cc", "memory" ARCH_VECTOR_CLOBBER);
	/* clang-format on */
	return !scratch;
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
