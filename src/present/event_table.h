/* event_table.h: the part of a report that counts tracepoints, markers, spans and counters. */
#pragma once

#include "analysis/event_tally.h"
#include "present/table.h"

void print_event_counts(struct document *document, const struct event_tally *tally);
