/* event_table.h: the part of a report that counts tracepoints, markers, spans and counters. */
#pragma once

#include "analysis/event_tally.h"
#include "present/table.h"

/* After the walk and before the first table: in CSV, they share that. */
void expect_event_counts(struct document *document, const struct event_tally *tally);
void print_event_counts(struct document *document, const struct event_tally *tally);
