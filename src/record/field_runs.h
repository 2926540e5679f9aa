/*
 * field_runs.h: the short cuts for runs of events that have fields.
 * Each returns how many of the `count` places it took. It stops at `deadline`, and at the first
 * event that needs thought.
 */
#pragma once

#include "record/calls/pairing.h"

/* Tracepoints, markers and USDT probes. */
size_t take_field_run(struct scribe *scribe, const struct event *events, size_t count,
                      uint64_t deadline);

/* Calls and returns that each come with their values, which are all numbers. */
size_t take_noted_run(struct pairing *pairing, const struct event *events, size_t count,
                      uint64_t deadline);
