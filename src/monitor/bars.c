#include "monitor/bars.h"

#include "base/escape.h"
#include "base/units.h"
#include "monitor/figures.h"

enum {
	BAR_WIDTH = 28,
	EIGHTHS = 8,
};

static void print_figures(struct document *document, const struct reading *reading, bool per_cpu)
{
	static const struct heading plain[] = { { "cpu", NULL }, FIGURE_HEADINGS };
	static const struct heading by_cpu[] = { { "cpu", "CPU" }, FIGURE_HEADINGS };
	g_autoptr(GArray) cpus = reading_cpus(reading);

	document_table(document, "figures", per_cpu ? by_cpu : plain, G_N_ELEMENTS(plain));
	document_row(document, (const struct cell[]){ TEXT_CELL("all"), FIGURE_CELLS(reading) });
	for (guint i = 0; per_cpu && i < cpus->len; i++) {
		uint32_t cpu = g_array_index(cpus, uint32_t, i);
		AUTO(reading) part = reading_on_cpu(reading, cpu);

		document_row(document,
		             (const struct cell[]){ NUMBER_CELL(cpu), FIGURE_CELLS(part) });
	}
}

/* Never nothing, so that a rare value shows. */
static char *draw_bar(uint64_t count, uint64_t highest)
{
	const gunichar full_block = 0x2588; /* the next seven are ever narrower */
	unsigned left = MAX(1, (double)count / highest * BAR_WIDTH * EIGHTHS);
	GString *bar = g_string_new(NULL);

	for (unsigned part; (part = MIN(left, EIGHTHS)); left -= part)
		g_string_append_unichar(bar,
		                        g_get_charset(NULL) ? full_block + EIGHTHS - part : '#');
	return g_string_free(bar, false);
}

static void print_slots(struct document *document, const struct reading *reading)
{
	static const struct heading headings[] = {
		{ NULL, "From" },       { NULL, "Average" }, { NULL, "Count" },
		{ NULL, "Up to here" }, { NULL, "" },
	};
	uint64_t highest = 0, so_far = 0;

	FOR_EACH_BIN(bin, reading) {
		highest = MAX(highest, bin->values.count);
	}
	document_table(document, "slots", headings, G_N_ELEMENTS(headings));
	FOR_EACH_BIN(bin, reading) {
		if (bin->cpu != ALL_CPUS)
			continue;

		g_autofree char *bar = draw_bar(bin->values.count, highest);
		so_far += bin->values.count;
		document_row(
			document,
			(const struct cell[]){
				value_cell(reading, slot_floor(bin->slot, reading->series->bits)),
				value_cell(reading, bin_average(bin, reading)),
				COUNT_CELL(bin->values.count),
				share_cell(so_far, reading->total.count),
				TEXT_CELL(bar),
			});
	}
}

void print_bars(struct output *out, const struct reading *reading, bool per_cpu)
{
	AUTO(document) document = document_new(out, FORMAT_TABLE);

	output_style(out, STYLE_NOTICE);
	append_printable(out->text, reading->series->name);
	output_style(out, STYLE_PLAIN);
	if (reading->unended)
		g_string_append_printf(out->text, "  (%s started without ending)",
		                       format_count(reading->unended).text);
	output_end_line(out);
	print_figures(document, reading, per_cpu);
	print_slots(document, reading);
}
