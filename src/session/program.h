/* program.h: finds the program to record and starts it with the runtime, and otherwise as it would
 * be. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct program {
	char **command;
	char *path;
	char *runtime_path;
	char *load_first;
	bool goes_without; /* the runtime */
};

/* Fails for one that is missing, cannot run, or must be traced and cannot. Clear it either way. */
bool program_find(struct program *program, char **command, bool may_go_without, GError **error);
void program_clear(struct program *program);

char *find_runtime(GError **error);

/* What probewire itself started with, and has since changed. */
struct inheritance {
	sigset_t mask;
	struct sigaction child_action;
	bool output_is_trace;   /* so the program's own output goes to standard error */
	bool terminal_is_taken; /* so the streams that led to it lead nowhere */
};

/* Returns its pid, or -1. */
pid_t program_start(const struct program *program, const char *session_variable,
                    const struct inheritance *inheritance, GError **error);
