/* startup_modules.h: the modules that a program starts with, found without running it. */
#pragma once

#include "plan/planner.h"

/* The file that a command's first word leads to: for a script, its interpreter. */
char *find_program(const char *name);

/* As planner_list() takes them. */
GPtrArray *startup_modules(struct planner *planner, const char *path, GError **error);
