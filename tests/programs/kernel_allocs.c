// Makes the kernel allocate and free in known ways. usage: kernel_allocs (WHAT NUMBER)...
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	HUGE_PAGE = 2 << 20,
};

static void move_to(int cpu)
{
	cpu_set_t cpus = { 0 };

	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		abort();
}

/* The kernel copies the value into a block of just that size, whatever becomes of the call. */
static void copy(long size)
{
	static const char value[1 << 16];

	setxattr(".", "user.nothing", value, size, XATTR_REPLACE);
}

/* Each is allocated on CPU 0, and every other one freed on CPU 1. */
static void events(long count)
{
	for (long i = 0; i < count; i++) {
		move_to(0);

		int fd = eventfd(0, 0);

		move_to(i % 2);
		close(fd);
	}
}

/* These end in kfree_rcu(). */
static void timers(long count)
{
	while (count-- > 0)
		close(timerfd_create(CLOCK_MONOTONIC, 0));
}

static void touch(long pages)
{
	char *area = mmap(NULL, pages * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(area, pages * PAGE, MADV_NOHUGEPAGE);
	memset(area, 1, pages * PAGE);
	munmap(area, pages * PAGE);
}

/* Advice about a part of a huge page splits it. */
static void split(long count)
{
	while (count-- > 0) {
		char *area =
			mmap(NULL, 2L * HUGE_PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		char *page = area + -(uintptr_t)area % HUGE_PAGE;

		madvise(page, HUGE_PAGE, MADV_HUGEPAGE);
		memset(page, 1, HUGE_PAGE);
		madvise(page, PAGE, MADV_COLD);
		munmap(area, 2L * HUGE_PAGE);
	}
}

static void children(long count)
{
	while (count-- > 0) {
		if (fork() == 0)
			_exit(open("/proc/self/maps", O_RDONLY) < 0);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long number);
	} works[] = {
		{ "copy", copy },   { "events", events }, { "timers", timers },
		{ "touch", touch }, { "split", split },   { "children", children },
	};

	for (int i = 1; i + 1 < argc; i += 2)
		for (size_t j = 0; j < sizeof(works) / sizeof(*works); j++)
			if (strcmp(argv[i], works[j].name) == 0)
				works[j].run(atol(argv[i + 1]));
	return 0;
}
