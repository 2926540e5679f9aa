#include "monitor/metrics.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"

/* Quantiles over several processes are right only if all have the same buckets, empty ones too. */
struct family {
	const char *name, *help;
	bool is_time;
	uint64_t lowest, highest;
};

static const struct family families[] = {
	{ "probewire_duration_seconds", "Times from start to end, and the gaps between them.", true,
	  7, (UINT64_C(1) << 40) - 1 },
	{ "probewire_value", "Values of tracepoints' fields and of the program's own.", false, 0,
	  UINT64_MAX - 1 },
};

static char *label_of(const struct series *series)
{
	GString *label = g_string_new(NULL);

	append_printable(label, series->name);
	g_string_replace(label, "\\", "\\\\", 0);
	g_string_replace(label, "\"", "\\\"", 0);
	return g_string_free(label, false);
}

static void append_amount(GString *out, const struct family *family, unsigned __int128 amount)
{
	if (family->is_time)
		g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64,
		                       (uint64_t)(amount / SECOND_NS),
		                       (uint64_t)(amount % SECOND_NS));
	else
		g_string_append_printf(out, "%.0Lf", (long double)amount);
}

static void append_histogram(GString *out, const struct family *family,
                             const struct reading *reading)
{
	g_autofree char *label = label_of(reading->series);
	const char *name = family->name;
	unsigned bits = reading->series->bits;
	uint64_t so_far = 0;

	for (unsigned slot = 0; slot_ceiling(slot, bits) <= family->highest; slot++) {
		so_far += histogram_slot(&reading->histogram, slot).count;
		if (slot_ceiling(slot, bits) < family->lowest)
			continue;
		g_string_append_printf(out, "%s_bucket{name=\"%s\",le=\"", name, label);
		append_amount(out, family, slot_ceiling(slot, bits));
		g_string_append_printf(out, "\"} %" PRIu64 "\n", so_far);
	}
	g_string_append_printf(out, "%s_bucket{name=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, label,
	                       reading->total.count);
	g_string_append_printf(out, "%s_sum{name=\"%s\"} ", name, label);
	append_amount(out, family, reading->total.sum);
	g_string_append_printf(out, "\n%s_count{name=\"%s\"} %" PRIu64 "\n", name, label,
	                       reading->total.count);
}

GString *format_metrics(const struct snapshot *snapshot)
{
	GString *out = g_string_new(NULL);
	const struct reading *const *readings = (void *)snapshot->readings->pdata;

	for (const struct family *family = families; family < families + G_N_ELEMENTS(families);
	     family++) {
		g_string_append_printf(out, "# HELP %s %s\n# TYPE %s histogram\n", family->name,
		                       family->help, family->name);
		for (guint i = 0; i < snapshot->readings->len; i++)
			if (readings[i]->series->is_time == family->is_time)
				append_histogram(out, family, readings[i]);
	}
	g_string_append(out, "# HELP probewire_unended Starts that have had no end, or none yet.\n"
	                     "# TYPE probewire_unended gauge\n");
	for (guint i = 0; i < snapshot->readings->len; i++) {
		g_autofree char *label = label_of(readings[i]->series);

		if (readings[i]->series->has_starts)
			g_string_append_printf(out, "probewire_unended{name=\"%s\"} %" PRIu64 "\n",
			                       label, readings[i]->unended);
	}
	return out;
}
