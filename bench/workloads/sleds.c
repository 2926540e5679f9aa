/*
 * 10,000 functions, to be built with sleds, and a thread that spins through a few of them. For each
 * line of input it prints the longest gap, in ns, that this thread has seen since the last.
 */
// flags: -D_GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#define ONE(name)                                                                                  \
	__attribute__((noinline, used)) static void sled_##name(void)                              \
	{                                                                                          \
		__asm__ volatile("# " #name);                                                      \
	}
/* clang-format off */
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) \
	ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) \
	TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)
#define THOUSAND(n) HUNDRED(n##0) HUNDRED(n##1) HUNDRED(n##2) HUNDRED(n##3) HUNDRED(n##4) \
	HUNDRED(n##5) HUNDRED(n##6) HUNDRED(n##7) HUNDRED(n##8) HUNDRED(n##9)

THOUSAND(0) THOUSAND(1) THOUSAND(2) THOUSAND(3) THOUSAND(4)
THOUSAND(5) THOUSAND(6) THOUSAND(7) THOUSAND(8) THOUSAND(9)

static atomic_long longest;
/* clang-format on */

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* It has the second CPU to itself, and makes so few calls that the recorder stays out of the way.
 */
static void *spin(void *unused)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	pthread_setaffinity_np(pthread_self(), sizeof(cpus), &cpus);
	for (long last = now_ns(), turn = 0;; turn++) {
		if (turn % 4096 == 0) {
			sled_0000();
			sled_5000();
			sled_9999();
		}

		long now = now_ns();

		if (now - last > longest)
			longest = now - last;
		last = now;
	}
	return unused;
}

int main(void)
{
	pthread_t spinner;

	pthread_create(&spinner, NULL, spin, NULL);
	for (char line[16]; fgets(line, sizeof(line), stdin); fflush(stdout))
		printf("%ld\n", atomic_exchange(&longest, 0));
	return 0;
}
