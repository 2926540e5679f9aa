/* records.h: reads the records that fill a trace's heap tables. Private to trace/records.c. */
#pragma once

#include "trace/record.h"

void read_heap(struct record *record, struct trace *trace);
void read_place(struct record *record, struct trace *trace);
void read_stack(struct record *record, struct trace *trace);
void read_line(struct record *record, struct trace *trace);
void read_pool(struct record *record, struct trace *trace);
void read_cache(struct record *record, struct trace *trace);
void read_gfp(struct record *record, struct trace *trace);
void read_numa_node(struct record *record, struct trace *trace);
