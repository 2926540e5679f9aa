#include "present/cell.h"

#include "base/escape.h"

static void append_text(GString *out, const char *text, enum output_format format)
{
	if (format == FORMAT_JSON)
		append_json_string(out, text);
	else if (format == FORMAT_CSV)
		append_csv_field(out, text);
	else
		append_printable(out, text);
}

static void append_for_people(GString *out, const struct cell *cell)
{
	uint64_t number = cell->number;

	if (cell->sign)
		g_string_append_c(out, cell->sign < 0 ? '-' : '+');
	if (cell->is_least)
		g_string_append_c(out, '>');
	switch (cell->kind) {
	case CELL_FLAG:
		g_string_append(out, number ? "yes" : "no");
		break;
	case CELL_COUNT:
		g_string_append(out, format_count(number).text);
		break;
	case CELL_TIME:
		g_string_append(out, format_time(number).text);
		break;
	case CELL_SIZE:
		g_string_append(out, format_size(number).text);
		break;
	case CELL_SHARE:
		append_decimal(out, (number + 500) / 10000);
		g_string_append_printf(out, ".%u%%", (unsigned)((number + 500) / 1000 % 10));
		break;
	default:
		append_decimal(out, number);
	}
}

char *put_fraction(char *out, uint64_t millionths)
{
	char *point = put_decimal(out, millionths / 1000000);
	char *end = put_decimal(point, 1000000 + millionths % 1000000);

	*point = '.';
	return end;
}

void append_cell(GString *out, const struct cell *cell, enum output_format format)
{
	if (cell->kind == CELL_JSON && format == FORMAT_JSON)
		text_append(out, cell->text, strlen(cell->text));
	else if (cell_has_text(cell))
		append_text(out, cell->text, format);
	else if (format != FORMAT_TABLE)
		text_commit(out, put_figure(text_reserve(out, FIGURE_MAX), cell, format));
	else if (cell->kind == CELL_NULL || cell->kind == CELL_TEXT)
		g_string_append_c(out, '-');
	else
		append_for_people(out, cell);
}
