/* cell.h: the spelling of one value in each format. Private to the table writer. */
#pragma once

#include "present/table.h"

void append_cell(GString *out, const struct cell *cell, enum output_format format);
