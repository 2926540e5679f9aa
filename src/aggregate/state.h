/* state.h: an aggregating session, for aggregation.c and the commands that change it. */
#pragma once

#include "aggregate/kernel/meters.h"
#include "aggregate/rulebook.h"
#include "aggregate/upkeep.h"

struct aggregation {
	struct session session;
	const struct aggregation_options *options;
	struct memory memory;
	atomic_bool scribbled;
	int output;
	struct board *board;
	struct rulebook rulebook;
	struct kernel_meters *kernel; /* or NULL */
	/* The program's specs and what they select, once those are not the options'; else NULL. */
	GArray *specs;
	struct selection selection;
	GPtrArray *spec_names; /* the kernel's too; interned */
	struct upkeep upkeep;
	atomic_bool is_on, has_begun, has_deadline;
	GError *failure;
};

static inline struct aggregation *aggregation_of(struct session *session)
{
	return (struct aggregation *)session;
}

/* `specs`, `trace` and `remove`. Their context is the session. */
extern const struct control_command spec_commands[];
