/* join.h: brings a running process into a session. */
#pragma once

#include "session/door.h"
#include "session/session.h"

/* What can be told without stopping a thread: whether the process may be attached to. */
bool join_check(pid_t pid, GError **error);

/* Returns once its sites are patched. It gives up when `cancel` is readable. */
bool join_session(struct session *session, struct door *door, int cancel, GError **error);

/* After the recorder's death: restores what the control thread could not. */
void join_clean_up(pid_t pid, const char *runtime_path);
