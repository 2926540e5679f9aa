/*
 * exits.h: gives each exit to the process that it ended. Private to index.c.
 * An exit names only a pid, which an exec keeps and a later process may get again.
 */
#pragma once

#include "trace/trace.h"

struct process_exit {
	uint64_t ns;
	uint32_t pid;
	int wait_status;
};

/* Sorts `exits`. */
void assign_exits(struct trace *trace, GArray *exits);
