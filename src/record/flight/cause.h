/* cause.h: why a snapshot is taken. */
#pragma once

#include "plan/planner.h"

enum cause_kind {
	CAUSE_SLOW_CALL,
	CAUSE_PROGRAM, /* pwire_snapshot() */
	CAUSE_CRASH,
	CAUSE_COMMAND,
	CAUSE_SCRIBBLE,
	CAUSE_KINDS
};

struct cause {
	enum cause_kind kind;
	uint64_t ns; /* when it came about: for a call, its end */

	pid_t task; /* the thread of a call, or the process that crashed; 0 if unknown */
	int wait_status;

	const struct function *function;
	uint64_t start_ns, duration_ns; /* the latter is less the tracer's own time */
	bool has_returned;
};

/* Whether a process that ended so has crashed, and was not just told to go. */
bool is_crash(int wait_status);

/* A clause such as "serve took 5.100 ms". `since_ns` is where the snapshot starts. */
char *cause_describe(const struct cause *cause, uint64_t since_ns);

/* For an array of them, which stays short. */
void causes_add(GArray *causes, const struct cause *cause);
bool causes_have(const GArray *causes, enum cause_kind kind);
