/*
 * shared.h: the two pieces of memory that the recorder shares with all traced processes.
 *
 * `struct bulletin` only the recorder can write, so whatever steers code goes there.
 * `struct shared` every traced process can write, so both sides check what they read from it.
 */
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>

#include "protocol/event.h"
#include "protocol/rules.h"

enum {
	MAX_LANES = 1 << 15,
	MAX_CHUNKS = 1 << 17,
	MAX_SITES = 1 << 21,
	SITE_BUCKETS = 1 << 20,
	SITE_LOCATION_BITS = 40,
	CACHE_LINE = 64,
};

/* A thread as it knows itself, which in a nested PID namespace is not as the recorder does. */
struct thread_identity {
	uint64_t pid_namespace;
	uint32_t pid, tid;
};

/* One thread's stream of events. It claims the lane, and the recorder frees it after its death. */
struct lane {
	_Alignas(CACHE_LINE) _Atomic uint32_t ready;
	uint32_t first_chunk;
	struct thread_identity thread;
	uint64_t image; /* names the process between a fork or exec and the next exec */
	struct stack_bounds stack;
	uint32_t parent_pid;
	_Atomic uint32_t program; /* 1 + the executable's module id */
	char name[16];
	_Atomic uint64_t lost;    /* events that no notice has told of yet */
	_Atomic uint32_t request; /* 1 + the chunk that holds a request */
};

/* Counts of what went wrong in traced processes. */
enum mishap {
	MISHAP_UNREADABLE,
	MISHAP_UNEXPECTED,
	MISHAP_UNWRITABLE,
	MISHAP_NO_STUB_AREA,
	MISHAP_TOO_MANY_MODULES,
	MISHAP_NO_SLOTS,
	MISHAP_NO_RSEQ,
	MISHAP_RUNTIME_UNREADABLE,
	MISHAP_SANDBOX,
	MISHAP_NO_HISTOGRAM_MEMORY,
	MISHAP_NEGATIVE_VALUE,
	MISHAP_IN_USE,
	MISHAP_COUNT
};

/* A function as called from one place. */
struct shared_site {
	uint64_t key; /* function << SITE_LOCATION_BITS | location of the return address */
	uint32_t next;
};

#define SHARED_CANARY UINT64_C(0x70726f6265776972)

struct shared {
	uint64_t canary;
	_Atomic uint64_t images;
	_Atomic uint64_t probe_cost; /* ticks that a thousand events take */
	_Atomic uint64_t patch_ticks;
	_Atomic uint64_t lost; /* by threads that have no lane */
	_Atomic uint64_t mishaps[MISHAP_COUNT];

	/* Futexes: one side adds to the word and wakes, the other waits for it to change. */
	_Alignas(CACHE_LINE) _Atomic uint32_t drain_bell;
	_Atomic uint32_t request_bell;
	_Atomic uint32_t report_bell;    /* see orders.h */
	_Atomic uint32_t backlog;        /* chunks finished since the recorder last looked */
	_Atomic uint32_t idle;           /* the recorder sleeps until it is rung */
	_Atomic uint32_t starved;        /* a thread found no free chunk or lane */
	_Atomic uint32_t wants_snapshot; /* the program has called pwire_snapshot() */

	_Alignas(CACHE_LINE) _Atomic uint32_t site_count;
	_Atomic uint32_t lane_count; /* lanes beyond this were never used */
	_Alignas(CACHE_LINE) _Atomic uint64_t chunk_bits[MAX_CHUNKS / 64];
	_Atomic uint64_t lane_bits[MAX_LANES / 64];
	struct lane lanes[MAX_LANES];
	_Atomic uint32_t site_buckets[SITE_BUCKETS];
	struct shared_site sites[MAX_SITES]; /* from 1 */

	/* A row (see rows.h) is named by 1 + the page where it starts, counted from chunk 0. */
	_Atomic uint32_t next_row_page;
	_Atomic uint32_t first_rows[MAX_HISTOGRAMS];
};

static inline void release_bit(_Atomic uint64_t *bits, uint32_t index)
{
	atomic_fetch_and(&bits[index / 64], ~(UINT64_C(1) << index % 64));
}

/* The chunks follow, in the same file. */
#define CHUNKS_OFFSET ((sizeof(struct shared) + CHUNK_SIZE - 1) / CHUNK_SIZE * CHUNK_SIZE)

/* How much of each file to map at first: enough for most programs. See window.h. */
#define FIRST_POSTS_SIZE ((size_t)4 << 20)

static inline size_t first_chunks_size(uint32_t chunk_limit)
{
	return (chunk_limit + (size_t)64) * CHUNK_SIZE;
}

enum clock_source {
	CLOCK_SOURCE_COUNTER, /* the CPU's */
	CLOCK_SOURCE_TICK,    /* bulletin.tick */
	CLOCK_SOURCE_SYSTEM,  /* CLOCK_MONOTONIC, where the kernel distrusts the counter */
};

/* Where the answer to a lane's request is: a copy of the request, and then `size` bytes. */
struct reply {
	_Atomic uint32_t version; /* a futex; odd while the recorder writes */
	uint32_t size;
	uint64_t offset; /* from the start of the bulletin */
};

struct bulletin {
	pthread_mutex_t alive; /* robust, and held by the recorder: its first word shows a death */
	_Atomic uint32_t stopped;
	uint32_t is_attached; /* the process ran before the session, and may see others after it */
	uint64_t id;          /* the inode of the other file */
	pthread_mutex_t holding; /* as `alive`, for as long as the recorder holds threads still */
	uint32_t clock;          /* enum clock_source */
	/* The source that CLOCK_SOURCE_TICK samples, or the same as `clock`. */
	uint32_t system_clock;
	uint32_t drop_when_full;
	uint32_t takes_snapshots;    /* there is a flight recorder */
	uint32_t chunk_count;        /* that the file has room for */
	uint32_t wake_backlog;       /* the backlog at which a writer rings */
	uint64_t vdso_clock_gettime; /* offset in the vDSO */
	uint32_t aggregates;         /* there is no trace: events go to histograms */
	struct aggregation_terms terms;
	char runtime_path[1024];

	_Alignas(CACHE_LINE) _Atomic uint64_t tick;

	_Alignas(CACHE_LINE) _Atomic uint32_t freed; /* a futex: chunks or lanes have come free */
	_Atomic uint32_t chunk_limit; /* only a thread's first chunk may lie beyond this */

	struct reply replies[MAX_LANES];
	/* Plans and answers follow. */
};

/* The first word of a robust mutex is a futex, which has its holder's id while that one lives. */
static inline const _Atomic uint32_t *mutex_word(const pthread_mutex_t *mutex)
{
	return (const _Atomic uint32_t *)mutex;
}

static inline bool mutex_is_held(const pthread_mutex_t *mutex)
{
	return atomic_load_explicit(mutex_word(mutex), memory_order_relaxed) & FUTEX_TID_MASK;
}

static inline bool bulletin_is_live(const struct bulletin *bulletin)
{
	return mutex_is_held(&bulletin->alive) &&
	       !atomic_load_explicit(&bulletin->stopped, memory_order_relaxed);
}

enum request_type {
	REQUEST_PLANS, /* loaded_module[], the executable first; answer: a plan_answer for each */
	REQUEST_EXEC,  /* exec_request; answer: a library to load first or ""; none to let go */
	REQUEST_TAPS,  /* descriptions of events; answer: a tap_answer for each */
	REQUEST_HISTOGRAM, /* histogram_request; answer: its id as 32 bits, 0 for none */
	REQUEST_DEATH,     /* death_request; no answer */
};

struct request {
	uint32_t type;
	uint32_t size; /* with this header */
	struct thread_identity thread;
	_Alignas(8) char body[];
};

struct exec_request {
	int32_t folder; /* as for execveat() */
	char path[];
};

/* A signal has killed a child. */
struct death_request {
	uint32_t pid, signal;
};

struct loaded_module {
	uint64_t bias;
	uint64_t dynamic; /* address of its dynamic section */
	uint64_t is_new;
};

struct plan_answer {
	uint64_t offset; /* in the bulletin; 0 for no plan */
	uint32_t size;
	uint32_t module;
};
