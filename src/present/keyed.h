/* keyed.h: a table's rows as JSON or CSV. Private to the table writer. */
#pragma once

#include "present/table.h"

#define NO_SOURCE SIZE_MAX

struct keyed *keyed_new(enum output_format format);
void keyed_free(struct keyed *keyed);

/* Forgets the columns. */
void keyed_reset(struct keyed *keyed);

/* `source` is its place among the cells of a row, or NO_SOURCE. */
void keyed_add_column(struct keyed *keyed, const char *key, size_t source);

/* The cells with their keys and separators, and nothing around them. */
void keyed_append_row(struct keyed *keyed, GString *out, const struct cell *cells);
