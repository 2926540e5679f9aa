#include "runtime/clock.h"

#include <elf.h>

#include "protocol/environment.h"
#include "runtime/hot.h"
#include "runtime/session.h"

const _Atomic uint64_t *tick_word;
struct arch_probes probes;

/* The kernel builds it without vector registers, and it is never traced. */
static int (*vdso_clock_gettime)(clockid_t clock, struct timespec *time);

void clock_init(char **environment)
{
	const Elf64_auxv_t *entry = (void *)(environment + environment_count(environment) + 1);

	for (; entry->a_type != AT_NULL; entry++)
		if (entry->a_type == AT_SYSINFO_EHDR)
			vdso_clock_gettime =
				(void *)(entry->a_un.a_val + bulletin->vdso_clock_gettime);
	tick_word = &bulletin->tick;
	probes = bulletin->clock == CLOCK_SOURCE_COUNTER ? arch_counter_probes
	         : bulletin->clock == CLOCK_SOURCE_TICK  ? arch_tick_probes
	                                                 : arch_general_probes;
	if (bulletin->aggregates)
		probes = arch_meter_probes;
}

uint64_t clock_exact(void)
{
	struct timespec now;

	if (session_is_quiet)
		return 0;
	if (bulletin->system_clock == CLOCK_SOURCE_COUNTER)
		return arch_counter();
	vdso_clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t clock_now(void)
{
	if (bulletin->clock == CLOCK_SOURCE_TICK)
		return atomic_load_explicit(tick_word, memory_order_relaxed);
	return clock_exact();
}
