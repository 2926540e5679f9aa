/* hist.h: the watcher of `hist`, which prints at intervals and at the end, and serves metrics. */
#pragma once

#include "aggregate/aggregation.h"
#include "monitor/alarm.h"
#include "monitor/printer.h"

struct hist_watcher {
	struct watcher watcher;
	struct printer printer;
	uint64_t interval_ns; /* or 0 */
	const char *address;  /* or NULL */

	struct board *board;
	struct server *server;
	struct alarm alarm;
};

/* The caller then sets the printer's options, the interval and the address. */
struct hist_watcher hist_watcher_new(void);
