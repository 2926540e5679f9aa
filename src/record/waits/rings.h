/*
 * rings.h: the kernel's records of context switches, from a ring on each CPU.
 * One thread at a time may read them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum switch_kind {
	SWITCH_IN,
	SWITCH_BLOCKED,
	SWITCH_PREEMPTED,
	SWITCH_EXEC,
	SWITCH_EXIT,
};

struct context_switch {
	uint64_t ns;
	uint32_t tid;
	enum switch_kind kind;
};

/* Records between these times may be missing. Both are 0 if none is. */
struct ring_gap {
	uint64_t start_ns, end_ns;
};

struct rings;

/* They follow nobody yet. The calling thread must last as long as they do. See warm_up.h. */
struct rings *rings_open(GError **error);
void rings_close(struct rings *rings);

/*
 * Follows a thread, and all that it starts from now on. False, with no error, if it has ended or
 * is not ours to watch. Records come twice of a thread that has inherited this too.
 */
bool rings_follow(struct rings *rings, pid_t tid, GError **error);

/* Sleeps until a ring needs reading; false once `stop` is readable. It may run beside a reader. */
bool rings_wait(struct rings *rings, int stop);

/* Appends the switches from before this call, in order of time. */
struct ring_gap rings_read(struct rings *rings, GArray *switches);

/* The records that found no room so far. */
uint64_t rings_lost(const struct rings *rings);
