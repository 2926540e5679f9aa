/*
 * process.h: what a fork must not inherit.
 *
 * No probe takes a lock. A holder could be stopped for good, as LeakSanitizer stops every thread
 * before it runs traced code of its own.
 */
#pragma once

#include "runtime/hot.h"

/* A thread's end of its lane. */
struct writer {
	struct thread_identity thread;
	uint64_t image;
	struct lane *lane;
	struct chunk *chunk;
};

/* A child that runs in our memory, on the storage of the thread that started it. */
struct guest {
	_Atomic uint32_t tid; /* 0 while the entry is free */
	const void *host;     /* that storage */
	struct writer writer;
};

enum {
	MAX_GUESTS = 256
};

/* The kernel zeroes this in a child, however it was forked. */
struct process {
	_Alignas(ARCH_PAGE_SIZE) _Atomic uint32_t generation; /* first: the probes read it */
	_Atomic uint32_t pid;
	_Atomic uint64_t image;
	_Atomic uint32_t modules_lock; /* between the loader's hook and the control thread */
	_Atomic uint32_t control_lock; /* for starting and ending that thread */
	atomic_bool had_control_thread, has_healed;
	_Alignas(CACHE_LINE) _Atomic uint32_t guest_count; /* later entries were never used */
	struct guest guests[MAX_GUESTS];
	_Atomic uint64_t mapped_chunks[MAX_CHUNKS / 64];
};

extern struct process process;

bool process_init(void);

/* For where /proc cannot tell. */
void process_assume_namespace(uint64_t inode);

/* Gives the process its identity in a new session. */
void process_renew(void);

/* Who calls. Gives the process its identity first if it is new. */
struct thread_identity process_identify(void);

/* Sends every thread's next event down the slow path, where it finds that it has no lane. */
void process_stop_probes(void);

/* Blocks all signals, and returns the mask to put back. */
uint64_t block_signals(void);
void restore_signals(const uint64_t *mask);

/* Blocks signals until the end of the scope. */
#define WITHOUT_SIGNALS()                                                                          \
	__attribute__((cleanup(restore_signals), unused)) uint64_t mask_ = block_signals()
