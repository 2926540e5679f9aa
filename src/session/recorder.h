/*
 * recorder.h: the process that runs the session. It has a process group of its own, so nothing that
 * is sent to the program's group can stop it or cut the trace short.
 */
#pragma once

#include <sys/types.h>

#include "session/door.h"
#include "session/launch.h"

/* What the launcher tells the recorder, one a packet. Hanging up means that it was killed. */
struct news {
	enum {
		NEWS_EXIT,         /* of a process that the launcher adopted */
		NEWS_PROGRAM_EXIT, /* of the program itself */
		NEWS_ASLEEP, /* with the program `pid`, and must be woken with it; 0 when awake
		                again */
		NEWS_ALL_GONE,
		NEWS_STOP,      /* the user will not wait for the processes that are left */
		NEWS_NEVER_RAN, /* end without a word */
	} type;
	pid_t pid;
	int status;
};

struct recorder_setup {
	const struct launch *launch;
	const char *runtime_path;
	struct door *door;
	const char *program; /* as for requests_start() */
	int output;
	int launcher; /* a socket. One byte goes back on it when the program may start */
};

/* The recorder's exit status. */
enum outcome {
	OUTCOME_SUCCESS,
	OUTCOME_FAILURE,
	OUTCOME_NOT_ATTACHED, /* so its output is worth nothing */
};

/* Returns when the session is closed, and a program that was launched has ended. */
enum outcome recorder_run(const struct recorder_setup *setup);
