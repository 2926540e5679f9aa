/*
 * meters.h: what stands in for the writer in a session that aggregates. The site of an event is
 * then its source: see protocol/rules.h. hot.h declares what the probes call.
 */
#pragma once

#include <stdbool.h>

#include "protocol/rules.h"

/* Before each session: the first forgets the one before, as start_session() says. */
void meters_reset(bool is_calm);
bool bindings_init(void);

/* Makes ready for a function's events, and returns their tag. `kind` is the most it may have. */
uint32_t meters_tag(uint32_t function, unsigned kind, bool has_result);

/* Takes what writer_emit() would. */
void meters_hear(uint64_t word);

/* Takes what taps_record() would. */
void meters_fire(uint32_t event, const uint8_t *types, const uint64_t *values);

/* See struct runtime_link. */
struct meter *meters_open(const struct histogram_request *request);
void meters_record(struct meter *meter, uint64_t value);

/* See writer_lend(). */
void meters_lend_thread(void);
