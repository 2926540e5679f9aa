/* windows.h: the stretches of time in which tracing was on. Any thread may call it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER UINT64_MAX

/* In ticks, both ends included. */
struct on_window {
	uint64_t start, end;
};

struct windows {
	GMutex lock;
	GArray *list;
};

void windows_init(struct windows *windows, bool is_on);
void windows_clear(struct windows *windows);

/* Opens one, or closes the last. */
void windows_switch(struct windows *windows, bool is_on, uint64_t time);

/* The one that holds `time`, or else the next. What is still to come is NEVER. */
struct on_window windows_find(struct windows *windows, uint64_t time);
