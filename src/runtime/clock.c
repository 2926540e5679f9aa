#include "runtime/clock.h"

#include <time.h>

#include "runtime/hot.h"
#include "runtime/session.h"
#include "runtime/sys.h"

const _Atomic uint64_t *tick_word;
struct arch_probes probes;

/* The kernel builds it without vector registers, and it is never traced. */
static int (*vdso_clock_gettime)(clockid_t clock, struct timespec *time);

void clock_init(uintptr_t vdso)
{
	vdso_clock_gettime = (void *)(vdso + bulletin->vdso_clock_gettime);
	tick_word = &bulletin->tick;
	probes = bulletin->clock == CLOCK_SOURCE_COUNTER ? arch_counter_probes
	         : bulletin->clock == CLOCK_SOURCE_TICK  ? arch_tick_probes
	                                                 : arch_general_probes;
	if (bulletin->aggregates)
		probes = arch_meter_probes;
}

uint64_t clock_exact(void)
{
	struct timespec now = { 0 };

	if (session_is_quiet)
		return 0;
	if (bulletin->system_clock == CLOCK_SOURCE_COUNTER)
		return arch_counter();
	if (bulletin->vdso_clock_gettime)
		vdso_clock_gettime(CLOCK_MONOTONIC, &now);
	else
		SYS(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t clock_now(void)
{
	if (bulletin->clock == CLOCK_SOURCE_TICK)
		return atomic_load_explicit(tick_word, memory_order_relaxed);
	return clock_exact();
}
