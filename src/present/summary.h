/* summary.h: the facts and tables of `info`. */
#pragma once

#include "analysis/census.h"
#include "present/table.h"

void print_summary(struct document *document, const struct trace *trace,
                   const struct census *census);
