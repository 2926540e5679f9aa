// Allocates before any library constructor, on both sides of a fork, and after exit has begun.
// Exposes a tracer that starts late, stops early, or skips or double-counts the child.
// allocs: at_preinit=10 at_construct=20 in_child=30 in_parent=40 at_exit=100 at_destruct=120
// leaks: at_preinit=0 at_construct=0 in_child=1 in_parent=0 at_exit=0 at_destruct=2
#include "hazard.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile first, *volatile second, *volatile last;

// Makes COUNT blocks in the calling function and leaves the last of them in SLOT.
#define ALLOCATE(slot, count)                                                                      \
	for (int i = 0; i < (count); i++) {                                                        \
		if (i > 0)                                                                         \
			free(slot);                                                                \
		(slot) = malloc(16 + (count));                                                     \
		CHECK(slot);                                                                       \
	}

TRACED void at_preinit(void)
{
	ALLOCATE(first, 10)
}
__attribute__((section(".preinit_array"), used)) static void (*preinit)(void) = at_preinit;

__attribute__((constructor)) TRACED void at_construct(void){ ALLOCATE(second, 20) } TRACED
	void in_child(void){ ALLOCATE(last, 30) } TRACED void in_parent(void)
{
	ALLOCATE(last, 40) free(last);
}
TRACED void at_exit(void)
{
	ALLOCATE(last, 50) free(last);
}

__attribute__((destructor)) TRACED void at_destruct(void)
{
	ALLOCATE(last, 60)
	free(first);
	free(second);
}

int main(void)
{
	CHECK(first && second && atexit(at_exit) == 0);
	pid_t pid = fork();
	if (pid == 0) {
		in_child();
		return 0;
	}
	in_parent();
	int status;
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
	puts("both processes allocated");
	return 0;
}
