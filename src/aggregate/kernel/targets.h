/* targets.h: the kernel's functions or tracepoints that one end of a spec names. */
#pragma once

#include "aggregate/spec.h"
#include "kernel/bpf/meters.h"
#include "kernel/functions.h"
#include "kernel/tracepoints.h"

struct targets {
	GArray *functions; /* of struct kernel_function */
	GPtrArray *tracepoints;
	struct planner *planner; /* that knows what they missed */
	bool owns_planner;
};

/* A point with no text has none. `symbols` must outlive them. Clear them even if this fails. */
bool targets_find(struct targets *targets, const struct point *point, char **excluded,
                  const struct kernel_symbols *symbols, GError **error);

/* What `planner` selects, or else the system calls. */
void targets_select(struct targets *targets, struct planner *planner,
                    const struct kernel_symbols *symbols);
void targets_clear(struct targets *targets);

static inline size_t targets_count(const struct targets *targets)
{
	return targets->functions->len + targets->tracepoints->len;
}

bool targets_have_function(const struct targets *targets, const struct kernel_function *function);
bool targets_have_tracepoint(const struct targets *targets,
                             const struct kernel_tracepoint *tracepoint);

/* Fails with the reason why there are none, and any near misses. */
bool targets_miss(const struct targets *targets, const struct point *point, GError **error);

/* `name` may be NULL, for no field. */
bool find_meter_field(const struct kernel_tracepoint *tracepoint, const char *name, bool is_key,
                      struct meter_field *field, GError **error);
