/* heap.h: what other commands show of a trace's allocations. */
#pragma once

#include "cli/view.h"

/* The totals, the main sites and any errors, for the bare form. */
bool print_short_heap_report(struct view *view, GError **error);
