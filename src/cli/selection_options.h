/* selection_options.h: the options that choose what to trace, for every command that takes them. */
#pragma once

#include "cli/options.h"
#include "plan/planner.h"

/* Adds -f, --notrace, --under, --lib and --no-libcalls. Parsing fills in `selection`. */
void options_add_selection(struct options *options, struct selection *selection);

/* Adds --paused and --delay. After parsing, call the second. */
void options_add_pause(struct options *options, struct selection *selection);
void selection_settle_pause(struct selection *selection);

#define KERNEL_OPTION(target)                                                                      \
	{                                                                                          \
		"kernel", 0, OPTION_FLAG, (target), NULL,                                          \
			"Add the kernel; with no program, that of the whole system"                \
	}

/* After parsing: fails if an -e makes no sense. */
bool selection_check(const struct selection *selection, GError **error);
bool selection_has_filters(const struct selection *selection);

/* Frees the lists that parsing made. */
void selection_clear(struct selection *selection);

#define AUTO_SELECTION __attribute__((cleanup(selection_clear)))
