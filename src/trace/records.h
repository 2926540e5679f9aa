/* records.h: takes the records of one block into a trace. Private to index.c. */
#pragma once

#include "base/bytes.h"
#include "trace/trace.h"

/*
 * Skips any record that is malformed or names an unknown id, and then returns false.
 * `processes_by_pid` starts empty and is kept between the blocks of a trace.
 */
bool read_records(struct trace *trace, struct bytes records, GHashTable *processes_by_pid);
