/*
 * grid.h: lines cells up in columns, text to the left and numbers to the right.
 * Private to the table writer. Widths are taken from a batch of rows at a time, and only grow.
 */
#pragma once

#include "present/table.h"

struct grid;

/* Shows the columns that have a title: under those titles, or else all to the left. */
struct grid *grid_new(struct output *out, const struct heading *headings, size_t columns,
                      bool is_titled);
void grid_add_row(struct grid *grid, const struct cell *cells);

/* Prints the rows that it still holds, and frees it. */
void grid_end(struct grid *grid);
