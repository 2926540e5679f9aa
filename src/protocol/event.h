/*
 * event.h: the 16 bytes that a probe writes, and the chunk that holds them. Assembly includes this.
 *
 * An event is a time and a word. The word holds, from its low bits up, a kind (3 bits), a site or
 * the type of a notice (23 bits) and a value (38 bits). Unless said otherwise the value is a stack
 * position: the address of the call's return address, in words.
 */
#pragma once

#define EVENT_ENTRY 0
#define EVENT_EXIT 1    /* the word of its entry, plus one */
#define EVENT_TAIL 2    /* an entry by a jump: it returns with the open call at this position */
#define EVENT_UNTIMED 3 /* an entry whose return will not be seen */
#define EVENT_NOTICE 4
#define EVENT_DATA 5  /* a payload follows; see data_word() */
#define EVENT_STALE 6 /* and 7: of a call that began in an earlier session. It means nothing */

#define EVENT_KIND_BITS 3
#define EVENT_VALUE_SHIFT 26
#define EVENT_SIZE 16

#define CHUNK_USED 0
#define CHUNK_LIMIT 4

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define EVENT_MAX_VALUE (UINT64_MAX >> EVENT_VALUE_SHIFT)

enum notice {
	NOTICE_PAUSE,      /* value: the ticks up to now that the runtime took for itself */
	NOTICE_LOST,       /* value: events dropped since the last one written */
	NOTICE_UNWOUND_AT, /* an unwinder left the timed call at the position */
	NOTICE_UNWOUND,    /* or left some timed call, and its own frames lie below the position */
	NOTICE_JUMP,       /* longjmp leaves the calls at and below the position */
	NOTICE_RELEASE,    /* the call at the position got its real return address back */
	NOTICE_HANDLER,    /* a signal handler starts on its own stack, below the position */
	NOTICE_HANDLER_DONE,
	NOTICE_EXIT, /* the process is about to exit; only where allocations are traced */
};

struct event {
	uint64_t time;
	uint64_t word;
};

/* For an event in shared memory: the value checked is then the value used. */
static inline struct event event_read_once(const volatile struct event *event)
{
	return (struct event){ event->time, event->word };
}

static inline uint64_t event_word(unsigned kind, uint32_t site, uint64_t value)
{
	return value << EVENT_VALUE_SHIFT | site << EVENT_KIND_BITS | kind;
}

static inline unsigned event_kind(uint64_t word)
{
	return word & ((1 << EVENT_KIND_BITS) - 1);
}

static inline uint32_t event_site(uint64_t word)
{
	return (word & ((1 << EVENT_VALUE_SHIFT) - 1)) >> EVENT_KIND_BITS;
}

static inline uint64_t event_value(uint64_t word)
{
	return word >> EVENT_VALUE_SHIFT;
}

/* What an EVENT_DATA holds. Each type has its handler in record/source.c. */
enum data_type {
	DATA_FIELDS, /* see protocol/tracepoint.h. The value is the id of the event's type */
	DATA_HEAP,   /* see protocol/heap.h */
	DATA_CALL,   /* see protocol/capture.h */
	DATA_TYPES
};

enum {
	DATA_UNIT_BITS = 10,
	DATA_MAX_SIZE = ((1 << DATA_UNIT_BITS) - 1) * EVENT_SIZE,
};

/* The payload takes `size` bytes, rounded up to whole events. `value` is the type's to use. */
static inline uint64_t data_word(enum data_type type, size_t size, uint64_t value)
{
	return event_word(EVENT_DATA, type << DATA_UNIT_BITS | (size + EVENT_SIZE - 1) / EVENT_SIZE,
	                  value);
}

static inline unsigned data_type(uint64_t word)
{
	return event_site(word) >> DATA_UNIT_BITS;
}

/* Of any event, in bytes. */
static inline size_t payload_size(uint64_t word)
{
	return event_kind(word) == EVENT_DATA
	               ? event_site(word) % (1 << DATA_UNIT_BITS) * EVENT_SIZE
	               : 0;
}

static inline uint64_t stack_position(uintptr_t address)
{
	return address / sizeof(uintptr_t) & EVENT_MAX_VALUE;
}

/* In stack positions. */
struct stack_bounds {
	uint64_t start, size;
};

enum {
	/*
	 * Offsets into a chunk are read as 16 bits, so a corrupt one cannot point far outside it.
	 */
	CHUNK_SIZE = 1 << 16,
	CHUNK_START = 64,
	CHUNK_END = CHUNK_SIZE - EVENT_SIZE,
};

/* One thread writes a chunk, from CHUNK_START on, while the recorder reads it. */
struct chunk {
	_Atomic uint32_t used; /* the store to this commits an event */
	_Atomic uint32_t
		limit; /* CHUNK_END, or 0 when the recorder wants to hear of the next event */
	_Atomic uint32_t next; /* once set, 1 + the thread's next chunk: this one is finished */
};

_Static_assert(offsetof(struct chunk, used) == CHUNK_USED, "");
_Static_assert(offsetof(struct chunk, limit) == CHUNK_LIMIT, "");
_Static_assert(sizeof(struct event) == EVENT_SIZE, "");

#endif
