/* records.h: takes the records of one block into a trace. Private to index.c. */
#pragma once

#include "base/bytes.h"
#include "trace/exits.h"

/*
 * Skips any record that is malformed or names an unknown id, and then returns false.
 * Exits, which may come before their process, are added to `exits`.
 */
bool read_records(struct trace *trace, struct bytes records, GArray *exits);
