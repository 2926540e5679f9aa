/* busiest.h: finds, by sampling, the few tiny functions that make most of the events. */
#pragma once

#include "record/catalog.h"

struct busiest;

struct busiest *busiest_new(void);
void busiest_free(struct busiest *busiest);

/* Any thread may call it. */
void busiest_sample(struct busiest *busiest, struct catalog *catalog, const struct event *events,
                    size_t count);

enum {
	MAX_BUSIEST = 5
};

struct tiny_functions {
	uint32_t ids[MAX_BUSIEST]; /* the planner's */
	size_t count;              /* 0 unless they make most of the calls */
	double share;
};

/* A function is tiny if an event follows its entry within `tiny_ticks`, on average. */
struct tiny_functions busiest_tiny_functions(struct busiest *busiest, uint64_t tiny_ticks);
