#include "present/event_table.h"

#include <inttypes.h>

#include "base/units.h"

static const struct heading headings[] = {
	{ "count", "Count" }, { "kind", "Kind" }, { "name", "Event" }, { "timed", NULL },
	{ "total_ns", NULL }, { "min_ns", NULL }, { "max_ns", NULL },  { "least", NULL },
	{ "most", NULL },     { "last", NULL },   { NULL, "" },
};

static char *summarise(const struct event_count *row)
{
	if (row->has_values)
		return g_strdup_printf("from %" PRId64 " to %" PRId64 ", last %" PRId64, row->least,
		                       row->most, row->last);
	if (!row->timed)
		return g_strdup("");
	return g_strdup_printf("%s in all, from %s to %s", format_time(row->total_ns).text,
	                       format_time(row->min_ns).text, format_time(row->max_ns).text);
}

static void print_count(struct document *document, const struct event_count *row)
{
	g_autofree char *summary = summarise(row);
	const struct cell cells[] = {
		COUNT_CELL(row->count),
		TEXT_CELL(row->kind),
		TEXT_CELL(row->name),
		row->timed ? COUNT_CELL(row->timed) : NULL_CELL,
		row->timed ? TIME_CELL(row->total_ns) : NULL_CELL,
		row->timed ? TIME_CELL(row->min_ns) : NULL_CELL,
		row->timed ? TIME_CELL(row->max_ns) : NULL_CELL,
		row->has_values ? signed_cell(CELL_NUMBER, row->least) : NULL_CELL,
		row->has_values ? signed_cell(CELL_NUMBER, row->most) : NULL_CELL,
		row->has_values ? signed_cell(CELL_NUMBER, row->last) : NULL_CELL,
		TEXT_CELL(summary),
	};

	document_row(document, cells);
}

void expect_event_counts(struct document *document, const struct event_tally *tally)
{
	g_autoptr(GPtrArray) rows = event_tally_rows(tally);

	if (rows->len)
		document_expect_guest(document, headings, G_N_ELEMENTS(headings));
}

void print_event_counts(struct document *document, const struct event_tally *tally)
{
	g_autoptr(GPtrArray) rows = event_tally_rows(tally);

	document_table(document, "events", headings, G_N_ELEMENTS(headings));
	for (guint i = 0; i < rows->len; i++)
		print_count(document, rows->pdata[i]);
}
