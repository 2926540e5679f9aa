/* selection_options.h: the options that choose what to trace, for every command that takes them. */
#pragma once

#include <glib.h>

#include "plan/planner.h"

/* -f, --notrace, --lib, --no-libcalls and --under; parsing fills in `selection`. g_free() it. */
GOptionEntry *selection_options(struct selection *selection);

void selection_clear(struct selection *selection);

typedef struct selection Selection;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)
