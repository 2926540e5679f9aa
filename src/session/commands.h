/* commands.h: what the commands of sessions with a planner have in common. */
#pragma once

#include "plan/replanning.h"
#include "session/session.h"

/* Their context is the session. Every kind has the first; the others are its own to offer. */
extern const struct control_command function_lists[];
extern const struct control_command switch_commands[], function_commands[], event_commands[];

/*
 * Plans anew, and returns once the traced processes have followed. If some cannot, it fails, but
 * the change holds for the others. `selection` is NULL if no plan changes. `revise` may be NULL; it
 * runs as the planning thread.
 */
bool session_reselect(struct session *session, const struct selection *selection,
                      void (*revise)(struct session *session), GError **error);

/* Its bits of enum switch_bit. */
unsigned switches_of(const struct selection *selection);

bool session_switch(struct session *session, bool on, GError **error);

/* For what `functions` alone would select; all, if that is NULL. Call it as the planning thread. */
struct planner *session_try_out(struct session *session, char **functions);
