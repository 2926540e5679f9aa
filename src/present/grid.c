#include "present/grid.h"

#include "present/cell.h"
#include "present/terminal.h"

enum {
	BATCH_BYTES = 4 << 20,
	WIDEST_PADDED = 60, /* one long name does not push the rest of every row off the screen */
	GUTTER = 2,
};

struct grid_column {
	size_t source; /* its place among the cells of a row */
	size_t width;
	bool is_text;
};

struct grid {
	struct output *out;
	GString *batch; /* each cell ends with a NUL */
	bool starts_with_titles;
	size_t count;
	struct grid_column columns[];
};

static void add_cell(struct grid *grid, struct grid_column *column, const struct cell *cell)
{
	size_t start = grid->batch->len;
	char indent[INDENT_MAX];

	g_string_append_len(grid->batch, indent, put_indent(indent, cell->indent) - indent);
	append_cell(grid->batch, cell, FORMAT_TABLE);

	size_t width = display_width(grid->batch->str + start);

	if (width <= WIDEST_PADDED)
		column->width = MAX(column->width, width);
	g_string_append_c(grid->batch, '\0');
}

struct grid *grid_new(struct output *out, const struct heading *headings, size_t columns,
                      bool is_titled)
{
	struct grid *grid = g_malloc0(sizeof(*grid) + columns * sizeof(grid->columns[0]));

	grid->out = out;
	grid->batch = g_string_new(NULL);
	grid->starts_with_titles = is_titled;
	for (size_t i = 0; i < columns; i++) {
		if (!headings[i].title)
			continue;

		struct grid_column *column = &grid->columns[grid->count++];

		column->source = i;
		column->is_text = !is_titled;
		if (is_titled)
			add_cell(grid, column, &TEXT_CELL(headings[i].title));
	}
	return grid;
}

/* Returns the cell after the row. */
static const char *print_row(struct grid *grid, const char *cell)
{
	size_t owed = 0; /* spaces, held back so that no line ends with any */

	for (size_t i = 0; i < grid->count; i++, cell += strlen(cell) + 1) {
		const struct grid_column *column = &grid->columns[i];
		size_t width = display_width(cell);
		size_t padding = column->width > width ? column->width - width : 0;

		owed += column->is_text ? 0 : padding;
		if (*cell) {
			output_spaces(grid->out, owed);
			output_text(grid->out, cell);
			owed = 0;
		}
		owed += GUTTER + (column->is_text ? padding : 0);
	}
	return cell;
}

static void print_batch(struct grid *grid)
{
	const char *cell = grid->batch->str, *end = cell + grid->batch->len;

	if (grid->starts_with_titles) {
		output_style(grid->out, STYLE_HEADING);
		cell = print_row(grid, cell);
		output_style(grid->out, STYLE_PLAIN);
		output_end_line(grid->out);
		grid->starts_with_titles = false;
	}
	while (cell < end) {
		cell = print_row(grid, cell);
		output_end_line(grid->out);
	}
	g_string_truncate(grid->batch, 0);
}

void grid_add_row(struct grid *grid, const struct cell *cells)
{
	for (size_t i = 0; i < grid->count; i++) {
		struct grid_column *column = &grid->columns[i];

		add_cell(grid, column, &cells[column->source]);
		column->is_text |= cells[column->source].kind == CELL_TEXT;
	}
	if (grid->batch->len >= BATCH_BYTES)
		print_batch(grid);
}

void grid_end(struct grid *grid)
{
	print_batch(grid);
	g_string_free(grid->batch, true);
	g_free(grid);
}
