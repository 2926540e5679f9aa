/* aggregation.h: the kind of session whose probes fill histograms in place, with no trace. */
#pragma once

#include "aggregate/board.h"
#include "kernel/bpf/layout.h"

/* Whatever shows the histograms. It runs in the recorder's process, on threads of its own. */
struct watcher {
	/* Before the program starts. */
	bool (*start)(struct watcher *watcher, struct board *board, int output, GError **error);
	/* `last` is NULL if there is nothing to show. */
	bool (*finish)(struct watcher *watcher, const struct snapshot *last, GError **error);
	bool holds_screen; /* so notes must wait */
};

struct aggregation_options {
	struct selection selection;
	const GArray *specs; /* NULL for a histogram of every selected function, with self times */
	struct kernel_scope scope; /* for selection.kernel */
	uint64_t duration_ns;
	struct watcher *watcher;
};

extern const struct session_kind aggregation_session;
