/* process.h: what a fork must not inherit, and the one lock that the slow paths share. */
#pragma once

#include "runtime/hot.h"

/* A thread's end of its lane. */
struct writer {
	struct thread_identity thread;
	uint64_t image;
	struct lane *lane;
	struct chunk *chunk;
};

/* The kernel zeroes this in a child, however it was forked. */
struct process {
	_Alignas(ARCH_PAGE_SIZE) uint32_t generation; /* first: the probes read it */
	_Alignas(CACHE_LINE) _Atomic uint32_t lock;
	uint32_t pid;
	uint64_t image;
	/* Children that run in our memory on a thread's own storage, by their tid. */
	struct writer guests[64];
	uint64_t mapped_chunks[MAX_CHUNKS / 64];
};

extern struct process process;

bool process_init(void);

/* Under the lock: who calls. Gives the process its identity first if it is new. */
struct thread_identity process_identify(void);

/* Blocks all signals, and returns the mask to put back. */
uint64_t block_signals(void);
void restore_signals(uint64_t mask);

/* With signals blocked. The holder never waits for anything. */
void process_lock(void);
void process_unlock(void);

static inline uint64_t process_enter(void)
{
	uint64_t mask = block_signals();

	process_lock();
	return mask;
}

static inline void process_leave(const uint64_t *mask)
{
	process_unlock();
	restore_signals(*mask);
}

/* Blocks signals and holds the lock until the end of the scope. */
#define EXCLUSIVE() __attribute__((cleanup(process_leave), unused)) uint64_t mask_ = process_enter()
