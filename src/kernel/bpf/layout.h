/* layout.h: what the BPF programs and the command share. Both compile this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum scope_kind {
	SCOPE_SYSTEM,  /* every task but probewire's own */
	SCOPE_PROGRAM, /* the children of a process from their exec on, and their descendants */
	SCOPE_PROCESS, /* a process, and the descendants that it has from now on */
};

/* The map .rodata.scope */
struct kernel_scope {
	uint32_t kind;
	int32_t pid; /* as probewire's PID namespace numbers it */
};

/* The map .data.scope. A tgid here is the kernel's own, from the outermost PID namespace. */
struct scope_state {
	uint32_t is_on;
	uint32_t own_tgid, root_tgid;
	uint32_t level; /* of probewire's PID namespace */
	uint64_t pid_namespace;
	uint64_t missed; /* probes that the kernel passed over without counting them itself */
};

enum {
	KERNEL_PIDS = 1 << 22,
	/*
	 * Tasks that have no number of their own in probewire's PID namespace get one that no real
	 * task has: one of these, plus the outermost namespace's number or the idle task's CPU.
	 */
	FIRST_OUTSIDE_PID = 10 * 1000 * 1000,
	FIRST_IDLE_TID = 20 * 1000 * 1000,

	MAX_SYSTEM_CALLS = 512,
	MAX_TRACEPOINT_SIZE = 4096, /* the rest is cut */
	MAX_RECORD_SIZE = MAX_TRACEPOINT_SIZE + 64,
};

/* The map .data.system_calls. Its arrays go by the calls' numbers. */
struct system_calls {
	uint64_t table_address, table_size;
	uint64_t table[MAX_SYSTEM_CALLS];   /* a copy of that: the address of each one's function */
	uint64_t cookies[MAX_SYSTEM_CALLS]; /* 1 + the cookie of those that are hooked */
};

/* How long a tracepoint's records are. Offsets are those of its format in tracefs. */
struct tracepoint_extent {
	uint16_t fixed_size;
	uint16_t last_locator : 15; /* the offset of its last __data_loc or __rel_loc field, or 0 */
	uint16_t is_relative : 1;
};

/* `locator` is the value of that field, or 0. */
static inline uint32_t tracepoint_size(struct tracepoint_extent extent, uint32_t locator)
{
	uint32_t base = extent.is_relative ? extent.last_locator + sizeof(locator) : 0;
	uint32_t end = base + (uint16_t)locator + (locator >> 16);

	return end > extent.fixed_size ? end : extent.fixed_size;
}

/* What a tracepoint's program knows of it. */
union tracepoint_cookie {
	struct {
		uint32_t id;
		struct tracepoint_extent extent;
	};
	uint64_t word;
};

/*
 * One CPU's records, in order of time. The positions count bytes and only grow. A record that
 * starts near the end runs on into MAX_RECORD_SIZE spare bytes. The reader zeroes what it has read.
 */
struct ring {
	uint64_t head, lost, unused[6];
	uint64_t tail, also_unused[7];
	uint8_t data[];
};

enum kernel_record_type {
	KERNEL_THREAD = 1,  /* a struct kernel_thread_record, before a thread's first record */
	KERNEL_THREAD_GONE, /* a struct kernel_call_record, with the task's address as its position
	                     */
	KERNEL_ENTRY,       /* a struct kernel_call_record */
	KERNEL_RETURN,
	KERNEL_TRACEPOINT, /* the tracepoint's own record follows, from its offset 8 on */
	KERNEL_HEAP,       /* see heap_record.h */
};

struct kernel_record {
	union {
		struct {
			uint16_t type, size; /* a multiple of 8, with this header */
		};
		uint32_t seal; /* 0 until the record is whole */
	};
	uint32_t thread; /* see thread_key() */
	uint64_t time;   /* CLOCK_MONOTONIC */
	uint32_t losses; /* changes when the thread loses a record, and seldom otherwise */
	uint32_t id;     /* the type's to use: a cookie */
};

struct kernel_call_record {
	struct kernel_record record;
	uint64_t position; /* see hooks.h */
};

/* It comes again when anything in it changes, and at times when nothing has. */
struct kernel_thread_record {
	struct kernel_record record;
	uint64_t task, stack; /* their addresses */
	uint64_t start_time, process_start_time, execs;
	uint32_t pid, tid, parent_pid; /* as probewire shows them */
	uint32_t own_tid;
	uint64_t own_namespace; /* the inode of the PID namespace that calls it so */
	char name[16];
	char program[256]; /* the base name of the executable, or "" */
};
