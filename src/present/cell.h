/* cell.h: the spelling of one value in each format. Private to the table writer. */
#pragma once

#include "base/units.h"
#include "present/table.h"

enum {
	FIGURE_MAX = 1 + DECIMAL_MAX + sizeof(".000000")
};

void append_cell(GString *out, const struct cell *cell, enum output_format format);

static inline bool cell_has_text(const struct cell *cell)
{
	return (cell->kind == CELL_TEXT || cell->kind == CELL_JSON) && cell->text;
}

/* For put_figure(). */
char *put_fraction(char *out, uint64_t millionths);

/* Any other cell, in JSON or CSV. It needs room for FIGURE_MAX bytes, and returns the end. */
static inline char *put_figure(char *out, const struct cell *cell, enum output_format format)
{
	if (cell->kind == CELL_NULL || cell->kind == CELL_TEXT || cell->kind == CELL_JSON)
		return format == FORMAT_JSON ? stpcpy(out, "null") : out;
	if (cell->kind == CELL_FLAG)
		return stpcpy(out, cell->number ? "true" : "false");
	if (cell->sign < 0)
		*out++ = '-';
	return cell->kind == CELL_SHARE ? put_fraction(out, cell->number)
	                                : put_decimal(out, cell->number);
}
