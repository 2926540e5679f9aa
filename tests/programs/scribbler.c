// usage: scribbler SEED (leave|stay)
// Overwrites its own writable shared mappings, as a wild pointer would, and prints how many there
// were. With "stay" it goes on making traced calls in between.
#include "hazard.h"
#include <stdint.h>
#include <string.h>

enum {
	MAX_MAPPINGS = 64,
	NEAR_WORDS = 1 << 17 /* headers and the buffers in use are near the start */
};

static struct mapping {
	uint64_t *start, *end;
} mappings[MAX_MAPPINGS];

TRACED void work(void)
{
	BARRIER();
}

static void make_calls(void)
{
	for (int i = 0; i < 20000; i++)
		work();
}

static int find_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], access[5];
	int count = 0;

	CHECK(maps);
	while (count < MAX_MAPPINGS && fgets(line, sizeof(line), maps)) {
		void *start, *end;

		if (sscanf(line, "%p-%p %4s", &start, &end, access) == 3 && !strcmp(access, "rw-s"))
			mappings[count++] = (struct mapping){ start, end };
	}
	fclose(maps);
	return count;
}

static uint64_t nasty_value(uint64_t old)
{
	const uint64_t choices[] = { 0,
		                     UINT64_MAX,
		                     old + 1,
		                     old ^ UINT64_C(1) << random() % 64,
		                     random() % 256,
		                     (uint64_t)random() << 33 ^ random() };

	return choices[random() % 6];
}

/* Mostly hits words that are in use; every fourth seed hits all. */
static void scribble(struct mapping mapping, int seed)
{
	for (uint64_t *word = mapping.start; word < mapping.end; word++) {
		int near = word - mapping.start < NEAR_WORDS;

		if (seed % 4 == 0 ? near : (*word || near) && random() % 16 == 0)
			*word = nasty_value(*word);
	}
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	make_calls();

	int seed = atoi(argv[1]), count = find_mappings();
	printf("%d\n", count);
	fflush(stdout);
	srandom(seed);
	alarm(3); /* Having wrecked its buffers, it may be left waiting for room in them. */
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < count; i++)
			scribble(mappings[i], seed);
		usleep(50000);
		if (!strcmp(argv[2], "stay"))
			make_calls();
	}
	_exit(0);
}
