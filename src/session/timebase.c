#include "session/timebase.h"

#include <dlfcn.h>
#include <glib.h>
#include <sys/auxv.h>

#include "arch/arch.h"

#include "base/units.h"

enum {
	SAMPLE_TRIES = 3
};

static bool clock_is_one_of(const char *const *names)
{
	g_autofree char *name = NULL;

	g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource",
	                    &name, NULL, NULL);
	return name && g_strv_contains(names, g_strchomp(name));
}

enum clock_source system_clock(void)
{
	return clock_is_one_of((const char *[]){ ARCH_COUNTER_NAME, NULL }) ? CLOCK_SOURCE_COUNTER
	                                                                    : CLOCK_SOURCE_SYSTEM;
}

bool clock_needs_system_call(void)
{
	return clock_is_one_of(
		(const char *[]){ "hpet", "acpi_pm", "jiffies", "refined-jiffies", NULL });
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

uint64_t read_ticks(enum clock_source clock)
{
	return clock == CLOCK_SOURCE_COUNTER ? arch_counter_ordered() : monotonic_ns();
}

uint64_t vdso_clock_gettime_offset(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *function = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;

	return function ? (uintptr_t)function - getauxval(AT_SYSINFO_EHDR) : 0;
}

/* The tightest of a few tries, as we may be preempted between the reads. */
static struct clock_sample take_sample(enum clock_source clock)
{
	struct clock_sample best = { 0 };
	uint64_t best_width = UINT64_MAX;

	if (clock == CLOCK_SOURCE_SYSTEM) {
		best.ticks = best.ns = monotonic_ns();
		return best;
	}
	for (int i = 0; i < SAMPLE_TRIES; i++) {
		uint64_t before = read_ticks(clock), ns = monotonic_ns();
		uint64_t width = read_ticks(clock) - before;

		if (width < best_width) {
			best = (struct clock_sample){ before + width / 2, ns };
			best_width = width;
		}
	}
	return best;
}

void timebase_init(struct timebase *timebase, enum clock_source clock)
{
	struct clock_sample now = take_sample(clock);

	*timebase = (struct timebase){ clock, now, now, now, .ns_per_tick = 1 };
}

void timebase_update(struct timebase *timebase)
{
	struct clock_sample now = take_sample(timebase->clock);

	if (now.ns - timebase->older.ns > SECOND_NS) {
		timebase->oldest = timebase->older;
		timebase->older = now;
	}
	if (now.ticks > timebase->oldest.ticks && now.ns > timebase->oldest.ns)
		timebase->ns_per_tick = (double)(now.ns - timebase->oldest.ns) /
		                        (now.ticks - timebase->oldest.ticks);
	timebase->now = now;
}
