/*
 * rules.h: what the probes measure in a session that aggregates, and where the figures go.
 *
 * The recorder posts a list of rules for each source, a function or a tracepoint, before any
 * process can reach its probe. Lists are never changed: a source gets a new one.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
	MAX_HISTOGRAMS = 1 << 20,                          /* numbered from 1 */
	MAX_SOURCES = 1 << 21,                             /* numbered from 1 */
	FIRST_TRACEPOINT_SOURCE = MAX_SOURCES - (1 << 16), /* below this, the ids of functions */
	TICK_SCALE_BITS = 32,
};

/* A list has them in this order, so that one source can end a span and start the next. */
enum measure {
	MEASURE_END,
	MEASURE_START,
	MEASURE_VALUE,
	MEASURE_CALL, /* from entry to return */
};

struct rule {
	uint32_t histogram;
	uint32_t gaps; /* a histogram; a call without one gets PAIR_OUTERMOST and PAIR_SELF */
	uint8_t kind;
	uint8_t bits;
	uint8_t key, value; /* 1 + the index of a tracepoint's field, or 0 */
};

struct rule_list {
	uint32_t count;
	uint32_t family, is_part; /* as in struct function */
	struct rule rules[];
};

/* For a histogram that a program makes through the library. */
struct histogram_request {
	uint32_t bits, is_time;
	char name[256];
};

/* Part of the bulletin. */
struct aggregation_terms {
	uint32_t cpu_count;  /* all that the machine may ever have */
	uint64_t rule_index; /* offset of MAX_SOURCES words: each list's offset / 8, or 0 */
	_Atomic uint64_t ns_per_tick; /* with TICK_SCALE_BITS of fraction */
	_Atomic uint64_t on_since;    /* ticks: no gap or span starts earlier */
	_Atomic uint32_t revision;    /* changes after any source has got a new list */
};
