#include "runtime/calibrate.h"

#include "runtime/clock.h"
#include "runtime/session.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

enum {
	CALLS = 250,
	ROUNDS = 15,
	SCRATCH_SIZE = 3 * ARCH_PAGE_SIZE,
};

static uint64_t time_calls(void (*function)(void))
{
	uint64_t start = clock_exact();

	for (int i = 0; i < CALLS; i++)
		function();
	return clock_exact() - start;
}

/* Sorts `values`. The median ignores the first, cold round, and any that was preempted. */
static uint64_t median(uint64_t values[ROUNDS])
{
	for (int i = 1; i < ROUNDS; i++) {
		for (int j = i; j > 0 && values[j] < values[j - 1]; j--) {
			uint64_t larger = values[j - 1];

			values[j - 1] = values[j];
			values[j] = larger;
		}
	}
	return values[ROUNDS / 2];
}

void calibrate(void)
{
	struct chunk *scratch =
		shared->probe_cost ? NULL : map_private(0, SCRATCH_SIZE, MAP_POPULATE);
	uint64_t bare[ROUNDS], probed[ROUNDS];

	if (!scratch)
		return;
	writer_divert(scratch);
	scratch->limit = SCRATCH_SIZE - EVENT_SIZE;
	for (int round = 0; round < ROUNDS; round++) {
		scratch->used = CHUNK_START;
		bare[round] = time_calls(arch_empty_function);
		probed[round] = time_calls(arch_probed_function);
	}
	writer_divert(NULL);
	SYS(SYS_munmap, scratch, SCRATCH_SIZE);
	if (median(probed) > median(bare))
		shared->probe_cost = (median(probed) - median(bare)) * 1000 / (2 * CALLS);
}
