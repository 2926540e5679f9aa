/*
 * visitor.h: what a view is told as the cursor walks a trace.
 *
 * On each thread, `enter` and `leave` nest perfectly, whatever the file holds. Durations are
 * differences of one clock a thread, which leaves out the tracer's own time and never runs back:
 * so a call's time is its self time plus the time of the calls below it.
 */
#pragma once

#include "trace/call_values.h"
#include "trace/heap/codec.h"
#include "trace/trace.h"

enum call_origin {
	CALL_ENTERED,
	CALL_RESUMED, /* a suspended call is back, perhaps on another thread */
	CALL_ONGOING, /* it began before the time range, a damaged part or a fork */
};

/* A thread's calls lie in an array, so `call - 1` is the one above it, unless that is the root. */
struct call {
	uint64_t entered_ns;
	uint64_t self_ns;                 /* so far, since it came onto the stack */
	uint64_t earlier_ns;              /* what it had lasted when it was last suspended */
	uint64_t start_clock;             /* the cursor's */
	const struct call_values *values; /* NULL without any. They last until its `leave` */
	uint32_t site;
	uint32_t function;
	uint32_t depth; /* the calls on the stack that are shown, itself included; 0 at the root */
	uint32_t tag;   /* the view's. It starts as the caller's, which at the root is 0 */
	uint8_t origin;
	bool is_whole;     /* its entry was seen, and all of it since */
	bool is_shown;     /* the view hears of no other calls */
	bool is_under;     /* it, or a call above it, has ROLE_ROOT */
	bool has_waited;   /* the cursor's */
	bool is_outermost; /* no shown call above it is of the same function */
};

enum call_fate {
	FATE_RETURNED = OP_RETURN,
	FATE_TAIL_RETURNED = OP_TAIL_RETURN,
	FATE_UNWOUND = OP_UNWIND,
	FATE_VANISHED = OP_VANISH,
	FATE_LEFT_OPEN = OP_LEFT_OPEN,
	FATE_SUSPENDED = OP_SUSPEND,
	FATE_CUT, /* by damage, or by the end of the file or of the time range */
};

/* The time that a thread was off the CPU in a call, and in all below it. */
struct waited {
	uint64_t blocked_ns, preempted_ns;
	uint64_t unwatched_ns; /* in which it may have been in any state */
};

static inline void waited_add(struct waited *sum, const struct waited *part)
{
	sum->blocked_ns += part->blocked_ns;
	sum->preempted_ns += part->preempted_ns;
	sum->unwatched_ns += part->unwatched_ns;
}

struct call_end {
	enum call_fate fate;
	uint64_t time_ns;
	uint64_t stint_ns; /* since its entry, or else since it was last suspended */
	/* Since it came onto the stack; NULL if it never waited. It lasts while `leave` runs. */
	const struct waited *waited;
};

static inline bool call_is_timed(const struct call *call, struct call_end end)
{
	return end.fate <= FATE_UNWOUND && call->is_whole;
}

static inline uint64_t call_duration(const struct call *call, struct call_end end)
{
	return call->earlier_ns + end.stint_ns;
}

/* A tracepoint, marker or USDT probe has fired. */
struct firing {
	const struct event_type *type;
	uint32_t type_id;
	uint64_t time_ns;
	uint64_t clock; /* its thread's, which leaves out the tracer's time */
	uint32_t stack; /* as in struct call_values */
	struct value values[PWIRE_MAX_FIELDS];
};

/* `top` is the innermost open call, or the root. */
typedef void firing_listener(void *view, const struct trace_thread *thread, struct call *top,
                             const struct firing *firing);

/* A stretch in which a thread was not known to run. None of its events lies inside. */
struct wait {
	enum run_state state;
	uint64_t start_ns, end_ns;
};

enum {
	MIN_NOTABLE_UNWATCHED_NS = 100000 /* a visitor hears of no shorter STATE_UNKNOWN */
};

#define BLOCKED_NAME "probewire:blocked"
#define PREEMPTED_NAME "probewire:preempted"
#define UNKNOWN_STATE_NAME "probewire:unwatched"

static inline const char *wait_name(enum run_state state)
{
	if (state == STATE_UNKNOWN)
		return UNKNOWN_STATE_NAME;
	return state == STATE_BLOCKED ? BLOCKED_NAME : PREEMPTED_NAME;
}

/* Any member may be NULL. */
struct visitor {
	void (*enter)(void *view, const struct trace_thread *thread, struct call *call,
	              uint64_t time_ns);
	void (*leave)(void *view, const struct trace_thread *thread, struct call *call,
	              struct call_end end);
	/* `top` is the innermost open call, or the root. */
	void (*lose)(void *view, const struct trace_thread *thread, struct call *top,
	             uint64_t time_ns, uint64_t events);
	firing_listener *fire;
	/* Across threads these are only as well ordered as their times: see heap/merge.h. */
	void (*heap)(void *view, const struct trace_thread *thread, struct call *top,
	             uint64_t time_ns, const struct heap_event *event);
	void (*wait)(void *view, const struct trace_thread *thread, struct call *top,
	             const struct wait *wait);
};
