#include "present/cell.h"

#include "base/escape.h"
#include "base/units.h"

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

static void append_for_programs(GString *out, const struct cell *cell)
{
	if (cell->kind == CELL_FLAG) {
		g_string_append(out, cell->number ? "true" : "false");
	} else if (cell->kind == CELL_SHARE) {
		append_decimal(out, cell->number / 1000000);
		g_string_append_printf(out, ".%06u", (unsigned)(cell->number % 1000000));
	} else {
		append_decimal(out, cell->number);
	}
}

void append_cell(GString *out, const struct cell *cell, enum output_format format)
{
	static const char *const nulls[] = {
		[FORMAT_TABLE] = "-", [FORMAT_JSON] = "null", [FORMAT_CSV] = ""
	};

	if (cell->sign && cell->kind != CELL_NULL && (cell->sign < 0 || format == FORMAT_TABLE))
		g_string_append_c(out, cell->sign < 0 ? '-' : '+');
	if (cell->kind == CELL_NULL || (cell->kind == CELL_TEXT && !cell->text))
		text_append(out, nulls[format], strlen(nulls[format]));
	else if (cell->kind == CELL_JSON && format == FORMAT_JSON)
		text_append(out, cell->text, strlen(cell->text));
	else if (cell->kind == CELL_TEXT || cell->kind == CELL_JSON)
		append_text(out, cell->text, format);
	else if (format == FORMAT_TABLE)
		append_for_people(out, cell);
	else
		append_for_programs(out, cell);
}
