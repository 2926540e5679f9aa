/* kernel_listing.h: the kernel's rows in `probewire list`. */
#pragma once

#include "kernel/functions.h"

struct kernel_listing {
	struct kernel_symbols *symbols;
	GArray *functions;
	GPtrArray *tracepoints;
};

/* Clear it either way, and only after the planner is freed. */
bool kernel_listing_read(struct kernel_listing *listing, struct planner *planner,
                         const struct selection *selection, GError **error);
void kernel_listing_clear(struct kernel_listing *listing);

/* These append a struct listed_function or a struct listed_event for each. */
void kernel_listing_add_functions(const struct kernel_listing *listing, GArray *list);
void kernel_listing_add_events(const struct kernel_listing *listing, GPtrArray *events);
