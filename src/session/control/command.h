/*
 * command.h: the table by which a session offers commands to `probewire ctl` and `probewire mount`.
 * Commands run one at a time, on the server's own thread.
 */
#pragma once

#include <glib.h>
#include <limits.h>
#include <stdbool.h>

enum {
	ANY_COUNT = INT_MAX
};

/* A table ends with a NULL name. A name that several tables have runs in each, in their order. */
struct control_command {
	const char *name;
	const char *operands; /* for the help: "[NAME...]" */
	const char *summary;  /* NULL where an earlier table has described it */
	int least, most;      /* operands */
	/* Appends whole lines to `reply`, which the user sees as they are. */
	bool (*run)(void *context, char **operands, GString *reply, GError **error);
};

/* The code of such an error is the errno with which a write to a mounted file fails. */
#define REFUSAL (refusal_quark())
GQuark refusal_quark(void);

/* Returns false, as fail() does. ERROR_USAGE counts as EINVAL, and any other error as EIO. */
bool refuse(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);
int refusal_errno(const GError *error);
