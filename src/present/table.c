#include "present/table.h"

#include "present/cell.h"
#include "present/grid.h"
#include "present/keyed.h"

struct document {
	struct output *out;
	enum output_format format;
	unsigned parts; /* printed so far: JSON members, CSV tables, or paragraphs for people */

	/* The table in hand. Outside JSON, a run of facts is a table too. */
	struct heading *headings;
	bool is_facts;
	size_t columns;
	uint64_t rows;
	bool is_json_lines;
	struct grid *grid;
	struct keyed *keyed;

	GString *csv_facts; /* held back, as a table may follow */
	GPtrArray *csv_keys;
	const struct heading *guest;
	size_t guest_columns;
	bool is_in_csv; /* the table in hand */
};

static const struct heading fact_headings[] = { { "key", "" }, { "value", "" } };

struct document *document_new(struct output *out, enum output_format format)
{
	struct document *document = g_new0(struct document, 1);

	document->out = out;
	document->format = format;
	document->csv_facts = g_string_new(NULL);
	document->csv_keys = g_ptr_array_new_with_free_func(g_free);
	document->keyed = keyed_new(format);
	return document;
}

void document_free(struct document *document)
{
	g_clear_pointer(&document->grid, grid_end);
	g_free(document->headings);
	keyed_free(document->keyed);
	g_string_free(document->csv_facts, true);
	g_ptr_array_unref(document->csv_keys);
	g_free(document);
}

enum output_format document_format(const struct document *document)
{
	return document->format;
}

bool document_is_empty(const struct document *document)
{
	return document->parts == 0;
}

static void start_json_member(struct document *document, const char *key)
{
	output_text(document->out, document->parts++ ? ",\n  " : "{\n  ");
	g_string_append_printf(document->out->text, "\"%s\": ", key);
}

void document_end_table(struct document *document)
{
	if (document->format == FORMAT_JSON && document->headings && !document->is_json_lines)
		output_text(document->out, document->rows ? "\n  ]" : "]");
	g_clear_pointer(&document->grid, grid_end);
	g_clear_pointer(&document->headings, g_free);
	document->is_facts = false;
}

static void start_table(struct document *document, const struct heading *headings, size_t columns)
{
	document_end_table(document);
	document->headings = g_memdup2(headings, columns * sizeof(*headings));
	document->is_facts = headings == fact_headings;
	document->columns = columns;
	document->rows = 0;
}

static void choose_keyed_columns(struct document *document)
{
	keyed_reset(document->keyed);
	for (size_t i = 0; i < document->columns; i++)
		if (document->headings[i].key)
			keyed_add_column(document->keyed, document->headings[i].key, i);
}

static void print_csv_header(struct document *document)
{
	GPtrArray *keys = document->csv_keys;

	for (size_t i = 0; i < document->columns; i++)
		if (document->headings[i].key)
			g_ptr_array_add(keys, g_strdup(document->headings[i].key));
	for (size_t i = 0; i < document->guest_columns; i++) {
		const char *key = document->guest[i].key;

		if (key && !g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL)) {
			g_ptr_array_add(keys, g_strdup(key));
			keyed_add_column(document->keyed, key, NO_SOURCE);
		}
	}
	for (size_t i = 0; i < keys->len; i++)
		g_string_append_printf(document->out->text, "%s%s", i ? "," : "",
		                       (const char *)keys->pdata[i]);
	output_end_line(document->out);
}

static void seat_guest(struct document *document)
{
	keyed_reset(document->keyed);
	for (size_t i = 0; i < document->csv_keys->len; i++) {
		const char *key = document->csv_keys->pdata[i];
		size_t source = 0;

		while (source < document->columns && g_strcmp0(document->headings[source].key, key))
			source++;
		keyed_add_column(document->keyed, key,
		                 source < document->columns ? source : NO_SOURCE);
	}
}

void document_expect_guest(struct document *document, const struct heading *headings,
                           size_t columns)
{
	document->guest = headings;
	document->guest_columns = columns;
}

void document_table(struct document *document, const char *key, const struct heading *headings,
                    size_t columns)
{
	start_table(document, headings, columns);
	choose_keyed_columns(document);
	document->is_json_lines = !key;
	if (document->format == FORMAT_JSON && key) {
		start_json_member(document, key);
		output_text(document->out, "[");
	} else if (document->format == FORMAT_CSV) {
		document->is_in_csv = document->parts == 0 || headings == document->guest;
		if (document->parts++ == 0)
			print_csv_header(document);
		else if (document->is_in_csv)
			seat_guest(document);
	}
}

static void print_json_row(struct document *document, const struct cell *cells)
{
	struct output *out = document->out;

	if (!document->is_json_lines) {
		output_text(out, document->rows ? "," : "");
		output_end_line(out);
		output_spaces(out, 4);
	}
	output_text(out, "{");
	keyed_append_row(document->keyed, out->text, cells);
	output_text(out, "}");
	if (document->is_json_lines)
		output_end_line(out);
}

static void print_aligned_row(struct document *document, const struct cell *cells)
{
	if (!document->grid) {
		if (document->parts++)
			output_end_line(document->out);
		document->grid = grid_new(document->out, document->headings, document->columns,
		                          !document->is_facts);
	}
	grid_add_row(document->grid, cells);
}

void document_row(struct document *document, const struct cell *cells)
{
	if (document->format == FORMAT_JSON) {
		print_json_row(document, cells);
	} else if (document->format == FORMAT_TABLE) {
		print_aligned_row(document, cells);
	} else if (document->is_in_csv) {
		keyed_append_row(document->keyed, document->out->text, cells);
		output_end_line(document->out);
	}
	document->rows++;
}

void document_fact(struct document *document, const char *key, const char *title, struct cell value)
{
	if (document->format == FORMAT_TABLE && title) {
		if (!document->is_facts)
			start_table(document, fact_headings, G_N_ELEMENTS(fact_headings));
		print_aligned_row(document, (struct cell[]){ TEXT_CELL(title), value });
	} else if (document->format == FORMAT_JSON && key) {
		document_end_table(document);
		start_json_member(document, key);
		append_cell(document->out->text, &value, FORMAT_JSON);
	} else if (document->format == FORMAT_CSV && key) {
		g_string_append_printf(document->csv_facts, "%s,", key);
		append_cell(document->csv_facts, &value, FORMAT_CSV);
		g_string_append_c(document->csv_facts, '\n');
	}
}

void document_paragraph(struct document *document, const char *title)
{
	document_end_table(document);
	if (document->parts++)
		output_end_line(document->out);
	if (!title)
		return;
	output_style(document->out, STYLE_HEADING);
	output_text(document->out, title);
	output_style(document->out, STYLE_PLAIN);
	output_end_line(document->out);
}

bool document_finish(struct document *document, GError **error)
{
	document_end_table(document);
	if (document->format == FORMAT_JSON && !document->is_json_lines)
		output_text(document->out, document->parts ? "\n}\n" : "{}\n");
	if (document->format == FORMAT_CSV && document->parts == 0) {
		output_text(document->out, "key,value\n");
		output_text(document->out, document->csv_facts->str);
	}
	return output_finish(document->out, error);
}
