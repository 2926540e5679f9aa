// flags: -pthread -Iinclude -Ibench/workloads
/*
 * Fires events in a loop, and prints the CPU time of one in ns. With -DLTTNG they are LTTng-UST's.
 * usage: events (pair|marker|usdt|callback|indirect) COUNT THREADS
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>

#ifdef LTTNG
#include <lttng/tracef.h>

#include "events_lttng.h"
#define TRACE lttng_ust_tracepoint
#define MARK(provider, name, ...) lttng_ust_tracef(__VA_ARGS__)
#else
#include <probewire/probewire.h>
PWIRE_TRACEPOINT(bench, pair, (int, number), (long, size));
#define TRACE pwire_trace
#define MARK pwire_mark
#endif

enum {
	MAX_THREADS = 16
};

static int count;
static void (*loop)(void);
static atomic_long total_ns;

/* Twelve bits that no compressor can predict. */
static inline long size_of(int number)
{
	unsigned mixed = number * 0x9e3779b1U;

	return (mixed ^ mixed >> 15) * 0x85ebca6bU >> 20;
}

static void empty(void *data, int number, long size)
{
	(void)data, (void)number, (void)size;
}

static void pair(void)
{
	for (int i = 0, end = count; i < end; i++)
		TRACE(bench, pair, i, size_of(i));
}

static void marker(void)
{
	static const char *const hosts[] = { "alpha", "db1", "localhost", "cache" };

	for (int i = 0, end = count; i < end; i++)
		MARK(bench, marker, "sent %d of %ld to %s", i, size_of(i), hosts[i % 4]);
}

static void usdt(void)
{
	for (int i = 0, end = count; i < end; i++)
		DTRACE_PROBE2(bench, usdt, i, size_of(i));
}

static void indirect(void)
{
	static void (*volatile function)(void *, int, long) = empty;

	for (int i = 0, end = count; i < end; i++)
		function(NULL, i, size_of(i));
}

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *run(void *unused)
{
	long start = cpu_ns();

	loop();
	total_ns += cpu_ns() - start;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	long thread_count = argc == 4 ? strtol(argv[3], NULL, 10) : 0;

	if (thread_count < 1 || thread_count > MAX_THREADS)
		return 2;
	count = strtol(argv[2], NULL, 10);
	loop = strcmp(argv[1], "marker") == 0     ? marker
	       : strcmp(argv[1], "usdt") == 0     ? usdt
	       : strcmp(argv[1], "indirect") == 0 ? indirect
	                                          : pair;
#ifndef LTTNG
	if (strcmp(argv[1], "callback") == 0 && pwire_register(bench, pair, empty, NULL) != 0)
		return 1;
#endif
	for (int i = 0; i < thread_count; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	printf("ns %.3f\n", (double)total_ns / count / thread_count);
	return 0;
}
