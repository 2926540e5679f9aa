#include "monitor/printer.h"

#include <inttypes.h>

#include "aggregate/kstats.h"
#include "base/units.h"
#include "monitor/bars.h"
#include "monitor/figures.h"

/* What a row says of when it was measured. */
struct period {
	struct cell elapsed, interval;
};

static const struct heading json_headings[] = {
	{ "name", NULL },       { "unit", NULL },        { "bits", NULL },
	{ "elapsed_ns", NULL }, { "interval_ns", NULL }, FIGURE_HEADINGS,
	{ "unended", NULL },    { "cpus", NULL },        { "slots", NULL },
};

static const struct heading csv_headings[] = {
	{ "name", NULL },  { "unit", NULL },   { "elapsed_ns", NULL }, { "interval_ns", NULL },
	{ "slot", NULL },  { "cpu", NULL },    { "from_ns", NULL },    { "to_ns", NULL },
	{ "count", NULL }, { "avg_ns", NULL },
};

static struct cell unit_cell(const struct reading *reading)
{
	return TEXT_CELL(reading->series->is_time ? "ns" : "value");
}

static void append_slots(GString *json, const struct reading *reading)
{
	const char *separator = "";

	g_string_append_c(json, '[');
	FOR_EACH_BIN(bin, reading) {
		if (bin->cpu != ALL_CPUS)
			continue;
		g_string_append_printf(json,
		                       "%s{\"slot\": %u, \"from_ns\": %" PRIu64
		                       ", \"count\": %" PRIu64 ", \"avg_ns\": %" PRIu64 "}",
		                       separator, bin->slot,
		                       slot_floor(bin->slot, reading->series->bits),
		                       bin->values.count, bin_average(bin, reading));
		separator = ", ";
	}
	g_string_append_c(json, ']');
}

static void append_cpus(GString *json, const struct reading *reading)
{
	g_autoptr(GArray) cpus = reading_cpus(reading);

	g_string_append_c(json, '[');
	for (guint i = 0; i < cpus->len; i++) {
		uint32_t cpu = g_array_index(cpus, uint32_t, i);
		AUTO(reading) part = reading_on_cpu(reading, cpu);

		g_string_append_printf(json,
		                       "%s{\"cpu\": %u, \"count\": %" PRIu64
		                       ", \"mean_ns\": %" PRIu64 ", \"slots\": ",
		                       i ? ", " : "", cpu, part->total.count, reading_mean(part));
		append_slots(json, part);
		g_string_append_c(json, '}');
	}
	g_string_append_c(json, ']');
}

static void print_json(struct document *document, const struct reading *reading,
                       struct period period)
{
	g_autoptr(GString) cpus = g_string_new(NULL);
	g_autoptr(GString) slots = g_string_new(NULL);

	append_cpus(cpus, reading);
	append_slots(slots, reading);
	document_row(document, (const struct cell[]){
				       TEXT_CELL(reading->series->name),
				       unit_cell(reading),
				       NUMBER_CELL(reading->series->bits),
				       period.elapsed,
				       period.interval,
				       FIGURE_CELLS(reading),
				       unended_cell(reading),
				       JSON_CELL(cpus->str),
				       JSON_CELL(slots->str),
			       });
}

static void print_csv(const struct printer *printer, const struct reading *reading,
                      struct period period)
{
	unsigned bits = reading->series->bits;

	FOR_EACH_BIN(bin, reading) {
		if ((bin->cpu != ALL_CPUS) != printer->per_cpu)
			continue;
		document_row(printer->document,
		             (const struct cell[]){
				     TEXT_CELL(reading->series->name),
				     unit_cell(reading),
				     period.elapsed,
				     period.interval,
				     NUMBER_CELL(bin->slot),
				     printer->per_cpu ? NUMBER_CELL(bin->cpu) : NULL_CELL,
				     COUNT_CELL(slot_floor(bin->slot, bits)),
				     COUNT_CELL(slot_ceiling(bin->slot, bits)),
				     COUNT_CELL(bin->values.count),
				     COUNT_CELL(bin_average(bin, reading)),
			     });
	}
}

static void print_period(struct output *out, uint64_t elapsed_ns, uint64_t interval_ns)
{
	output_style(out, STYLE_FAINT);
	if (interval_ns)
		g_string_append_printf(out->text, "## from %s to %s",
		                       format_time(elapsed_ns - interval_ns).text,
		                       format_time(elapsed_ns).text);
	else
		g_string_append_printf(out->text, "## the whole run, %s",
		                       format_time(elapsed_ns).text);
	output_style(out, STYLE_PLAIN);
	output_end_line(out);
}

static void open_document(struct printer *printer)
{
	printer->document = document_new(printer->out, printer->format);
	if (printer->format == FORMAT_CSV)
		document_table(printer->document, "slots", csv_headings,
		               G_N_ELEMENTS(csv_headings));
	else
		document_table(printer->document, printer->is_running ? NULL : "histograms",
		               json_headings, G_N_ELEMENTS(json_headings));
}

void printer_open(struct printer *printer, int fd)
{
	printer->out = output_new(fd);
	printer->out->wants_pager = false;
}

void printer_print(struct printer *printer, const struct snapshot *snapshot, uint64_t interval_ns)
{
	struct period period = { TIME_CELL(snapshot->time_ns),
		                 interval_ns ? TIME_CELL(interval_ns) : NULL_CELL };
	bool is_document = printer->format == FORMAT_JSON || printer->format == FORMAT_CSV;

	if (is_document && !printer->document)
		open_document(printer);
	if (!is_document && printer->is_running)
		print_period(printer->out, snapshot->time_ns, interval_ns);
	for (guint i = 0; i < snapshot->readings->len; i++) {
		const struct reading *reading = snapshot->readings->pdata[i];

		if (printer->format == FORMAT_JSON) {
			print_json(printer->document, reading, period);
		} else if (printer->format == FORMAT_CSV) {
			print_csv(printer, reading, period);
		} else if (printer->format == FORMAT_KSTATS) {
			append_kstats(printer->out->text, reading, snapshot->cpu_count);
		} else {
			print_bars(printer->out, reading, printer->per_cpu);
			if (interval_ns || i + 1 < snapshot->readings->len)
				output_end_line(printer->out);
		}
	}
	output_flush(printer->out);
}

bool printer_close(struct printer *printer, GError **error)
{
	AUTO(output) out = printer->out;
	AUTO(document) document = printer->document;

	return document ? document_finish(document, error) : output_finish(out, error);
}
