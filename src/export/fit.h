/* fit.h: warns, before a timeline is written, that its viewer will not open it. */
#pragma once

#include "export/export.h"

struct viewer {
	const char *name;
	uint64_t max_bytes;
	uint32_t call_bytes; /* that a call takes, at most, but for its name */
	bool repeats_names;
	const char *alternative; /* more advice, or "" */
};

/* Says nothing if it fits, and else names options with which it does. */
void check_fit(const struct export *job, const struct viewer *viewer);
