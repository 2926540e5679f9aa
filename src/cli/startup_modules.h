/* startup_modules.h: the modules that a program starts with, found without running it, or that a
 * process has. */
#pragma once

#include <sys/types.h>

#include "plan/planner.h"

/* The file that a command's first word leads to: for a script, its interpreter. */
char *find_program(const char *name);

/* As planner_list() takes them. */
GPtrArray *startup_modules(struct planner *planner, const char *path, GError **error);

/* Those of the process `pid`, or if that is 0, of the program that `command` would run. */
GPtrArray *target_modules(struct planner *planner, char **command, pid_t pid);

/* Fails unless the user gave exactly one of the two. `example` ends just before them. */
bool check_target(char **command, pid_t pid, const char *example, GError **error);

/* The words that the process was started with, as far as they can be read. Never empty. */
GStrv process_command(pid_t pid);
