/* format.h: the numbers and layouts of the trace file, which docs/trace-format.md specifies. */
#pragma once

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the layouts here are the file's");

#define DEFAULT_TRACE "probewire.trace"

#define TRACE_MAGIC "\x89PWIRE\r\n"
#define BLOCK_MAGIC UINT32_C(0x6b4c4289)

enum {
	TRACE_VERSION = 1,
	BLOCK_MAX_SIZE = 64 << 20, /* of a payload, and of all its columns unpacked */
	BLOCK_MAX_EVENTS = 1 << 18,
	TRACE_MAX_SITES = 1 << 22,
	TRACE_MAX_DEPTH = 1 << 22,
	TRACE_MAX_STACKS = (1 << 24) - 1,
	TRACE_MAX_POOLS = 1 << 12, /* and as many caches, and sets of GFP flags */
};

struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t reserved;
};

enum block_type {
	BLOCK_RECORDS = 1,
	BLOCK_EVENTS = 2,
};

enum block_flag {
	BLOCK_HAS_STACK = 1, /* reading of its thread can start here */
};

struct block_header {
	uint32_t magic;
	uint16_t type, flags;
	uint32_t size; /* of the payload that follows */
	uint32_t thread;
	uint32_t sequence; /* counts the blocks of that thread, or the blocks of records */
	uint32_t events;
	uint64_t start_ns, end_ns;
	uint64_t ticks; /* the sum of its deltas, which spans start_ns to end_ns */
	uint64_t payload_checksum;
	uint64_t header_checksum; /* of the fields before it */
};

/* A payload is a row of these, each followed by `stored_size` bytes: one zstd frame. */
struct column_header {
	uint32_t id;
	uint32_t size, stored_size;
};

enum column_id {
	COLUMN_RECORDS,
	COLUMN_OPS,         /* a byte an event */
	COLUMN_FAR_SITES,   /* 16 bits for each OP_ENTER_FAR */
	COLUMN_DELTAS,      /* a byte an event: ticks since the one before, or DELTA_LONG */
	COLUMN_LONG_DELTAS, /* a varint for each DELTA_LONG */
	COLUMN_OPERANDS,    /* varints */
	COLUMN_STACK,       /* open calls at start_ns, outermost first: site, age in ns */
	COLUMN_FIELDS = 13, /* for each OP_EVENT: its type, and its values as in events/coding.h */

	/* Of the OP_HEAP events: a byte each in the first two, and varints in the rest. */
	COLUMN_HEAP_KINDS,
	COLUMN_HEAP_AGES,
	COLUMN_HEAP_ADDRESSES,
	COLUMN_HEAP_STACKS,
	COLUMN_HEAP_SIZES,
	COLUMN_HEAP_SLACKS,
	COLUMN_HEAP_EXTRAS,
	COLUMN_COUNT
};

enum {
	DELTA_LONG = 255,
	HEAP_COLUMNS = COLUMN_HEAP_EXTRAS + 1 - COLUMN_HEAP_KINDS,
};

enum op {
	/* The innermost open call... */
	OP_RETURN,      /* returned */
	OP_TAIL_RETURN, /* returned with the function that it had jumped to */
	OP_UNWIND,      /* was left by an exception, a cancellation or longjmp */
	OP_VANISH,      /* ended unseen, now or later */
	OP_LEFT_OPEN,   /* was still running when its thread or the tracing ended */
	OP_SUSPEND,     /* went off the thread with its stack, and may be resumed */

	OP_RESUME,     /* site, ns since it was entered, ns since it was suspended */
	OP_PAUSE,      /* ticks of this delta that the tracer took for itself */
	OP_FILTERED,   /* probes that fired during this delta and were filtered out */
	OP_LOST,       /* events dropped here */
	OP_EXTENDED,   /* type, count, and that many more operands; unknown types are skipped */
	OP_HEAP,       /* the next event of the heap's columns */
	OP_EVENT = 12, /* a tracepoint, marker or USDT probe fired */
	OP_WAIT = 15,  /* the enum run_state that the thread was in for all of this delta */

	OP_ENTER = 16,      /* plus the site */
	OP_ENTER_FAR = 192, /* plus the site's bits above the low 16 */
	NEAR_SITES = OP_ENTER_FAR - OP_ENTER,
};

enum extended_type {
	EXTENDED_STACK = 1, /* of the entry or event that follows: 1 + its id */
};

/*
 * A record is its type, the size of the rest, and then its fields. Numbers are varints; a string
 * is its length and its bytes. Fields may be appended, and missing ones read as zero.
 * Ids are dense and start at 0. Each is defined, in order, before its first use.
 * A record that names a thread or a process must be taught to history.c, which numbers those anew.
 */
enum record_type {
	RECORD_SESSION = 1, /* version, clock, start_ns, ns since 1970, argc, arguments, kernel */
	RECORD_PROBE_COST,  /* picoseconds that one entry or one return adds */
	RECORD_MODULE,      /* id, path, name, build id */
	RECORD_FUNCTION,    /* id, module, address, size, symbol */
	RECORD_SITE,    /* id, function, 1 + calling function or 0, offset of the return in it */
	RECORD_SOURCE,  /* function, file, line, places inlined */
	RECORD_PROCESS, /* id, pid, parent's pid, path of the executable */
	RECORD_THREAD,  /* id, process, tid, name */
	RECORD_THREAD_NAME, /* thread, its new name */
	RECORD_EXIT,        /* pid, wait status, time in ns */
	/* Totals: sites found, patched, skipped, unreadable, unexpected, unwritable; ns taken. */
	RECORD_PATCHING,
	RECORD_NOTE, /* a sentence for the user */
	RECORD_END,  /* enum end_reason, end_ns, calls, lost events, blocks of events */
	RECORD_SWITCH =
		56,        /* a time in ns, and the bits of enum switch_bit that are on from then */
	RECORD_ALIVE = 20, /* process, a time in ns at which it still ran */
	RECORD_EVENT_TYPE = 40, /* id, and the type as a string: see events/type.h */

	RECORD_HEAP = 32, /* allocations were traced; 1 if the kernel's too */
	RECORD_PLACE,     /* id, 1 + function or 0, offset of the return in it or enum odd_place */
	RECORD_STACK,     /* id, how many ids back its caller's stack is or 0, place */
	RECORD_LINE,      /* place, inlined symbol or "", file, line; the innermost first */
	RECORD_POOL,      /* id, name */
	RECORD_NUMA_NODE, /* CPU, its node if that is not 0 */
	RECORD_CACHE,     /* id, name of one of the kernel's */
	RECORD_GFP,       /* id, the names of a set of GFP flags */

	RECORD_WAITS = 48, /* the trace has waits; the context switches lost so far */

	/* When it starts, as earlier events only lead up to that; 1 if some allocators went unseen;
	 * from when no thread lacks any event. */
	RECORD_SNAPSHOT = 64,
};

enum switch_bit {
	SWITCH_TRACING = 1,
	SWITCH_HEAP = 2,
};

enum odd_place {
	PLACE_UNKNOWN,
	PLACE_TOO_DEEP, /* stands for all the frames further out */
};

enum run_state {
	STATE_RUNNING,
	STATE_BLOCKED,
	STATE_PREEMPTED,
	STATE_UNKNOWN,
};

enum trace_clock {
	TRACE_CLOCK_EXACT,
	TRACE_CLOCK_TICK,
};

/* A trace is complete if it is undamaged and ends for one of the first two reasons. */
enum end_reason {
	END_FINISHED,
	END_DURATION, /* or any other stop that the user asked for */
	END_SIZE_LIMIT,
	END_DISK_FULL,
	END_KILLED,
	END_SCRIBBLED, /* the program wrote over the memory that it shares with the recorder */
};

enum {
	/* Each block and record has its own conversion, so one instant's times differ a little. */
	TIME_MARGIN_NS = 50 * 1000
};
