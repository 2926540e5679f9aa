/*
 * witness.h: tells a signal sent to us alone from one sent to our whole process group, which the
 * program has had already. Nothing in the signal says which, so a second member listens too.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
	pid_t pid;
	int sockets[2];
	_Alignas(16) char stack[16384];
};

/* Call with all signals blocked. wait() does not see the witness. */
void witness_start(struct witness *witness);
void witness_stop(struct witness *witness);

/* Whether the witness has had `signal` since it was last asked. */
bool witness_saw(const struct witness *witness, int signal);
