// Kills itself with SIGKILL straight after its last call and allocation. No handler can run, so it
// exposes any event that was still in the process's private memory.
//
// calls: make_block=30011 die=1
// allocs: make_block=30011
// leaks: make_block=11
// exit: 137
#include "hazard.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept[11];

TRACED void *make_block(void)
{
	void *block = malloc(64);
	CHECK(block);
	return block;
}

TRACED void die(void)
{
	kill(getpid(), SIGKILL);
	CHECK(!"still alive");
}

int main(void)
{
	puts("about to be killed");
	fflush(stdout);
	for (int i = 0; i < 30000; i++) {
		kept[0] = make_block();
		free(kept[0]);
	}
	for (int i = 0; i < 11; i++)
		kept[i] = make_block();
	die();
	return 1;
}
