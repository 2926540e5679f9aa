/* launch.h: runs a program under a recorder, or sets one on a process that is running. */
#pragma once

#include "session/destination.h"
#include "session/session.h"

struct launch {
	char **command;
	const char *output; /* NULL for standard output, which the program then has too */
	const struct session_kind *kind;
	const void *options; /* for that kind */
	/* The session reads the terminal and draws on it, so the program is kept off it. */
	bool takes_terminal;
	bool watches_kernel; /* so a program that cannot take the runtime runs without it */
	pid_t pid;           /* if not 0, attach to this process, and ignore `command` */
};

/* Undo it after a failure. */
bool launch_open_output(const struct launch *launch, struct destination *file, GError **error);

/*
 * Returns when the session is closed, with the program's wait status in `*status`,
 * which is 0 after a detach.
 * Call it before starting any thread.
 */
bool launch_program(const struct launch *launch, int *status, GError **error);

/* The exit status that stands for the program's wait status. After SIGINT it does not return. */
int launch_exit_status(int status);
