/* top.h: the watcher of `top`: a dashboard while the program runs, and its table at the end. */
#pragma once

#include "aggregate/aggregation.h"
#include "monitor/alarm.h"
#include "monitor/dashboard.h"

struct top_watcher {
	struct watcher watcher;
	struct dashboard dashboard;
	uint64_t interval_ns;
	pid_t owner; /* the probewire that the user started */

	struct board *board;
	int output;
	struct screen *screen;
	struct alarm alarm;
};

/* Unless the caller then sets watcher.holds_screen, there is only the table at the end. */
struct top_watcher top_watcher_new(void);
