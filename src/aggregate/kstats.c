#include "aggregate/kstats.h"

#include <inttypes.h>

#include "base/escape.h"

/* Each line's share is of its own CPU's values. */
void append_kstats(GString *text, const struct reading *reading, uint32_t cpu_count)
{
	g_autofree uint64_t *totals = g_new0(uint64_t, cpu_count + 1);
	g_autofree uint64_t *so_far = g_new0(uint64_t, cpu_count + 1);

	g_string_append(text, "# ");
	append_printable(text, reading->series->name);
	g_string_append_c(text, '\n');
	FOR_EACH_BIN(bin, reading) {
		totals[MIN(bin->cpu, cpu_count)] += bin->values.count;
	}
	FOR_EACH_BIN(bin, reading) {
		uint32_t cpu = MIN(bin->cpu, cpu_count);

		if (reading->series->has_no_cpus && bin->cpu != ALL_CPUS)
			continue;
		so_far[cpu] += bin->values.count;
		g_string_append_printf(
			text, "slot %u %s %u count %" PRIu64 " avg %" PRIu64 " p %.6f\n", bin->slot,
			bin->cpu == ALL_CPUS ? "CPUS" : "CPU", cpu, bin->values.count,
			bin_average(bin, reading), (double)so_far[cpu] / totals[cpu]);
	}
}
