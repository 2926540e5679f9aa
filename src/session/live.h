/*
 * live.h: changes the code of a session's processes while they run, launched or attached alike.
 * Any one thread of the recorder may call these, without session->planning.
 */
#pragma once

#include "session/session.h"

/* Before the session starts. `attached` is the process that -p names, or 0. */
void session_set_origin(struct session *session, pid_t launcher, pid_t attached);

/*
 * Every process asks again for the plans of all its modules and about all its tracepoints, and
 * switches to the answers. A plan that it has had before reuses its stubs. Returns when all have
 * switched; after a failure the others still have.
 */
bool session_resync(struct session *session, GError **error);

/* After the session has stopped: puts back every byte of code, in every process. */
bool session_restore(struct session *session, GError **error);

/* The ids of the processes that have the session's memory. A 0 follows the last. */
GArray *session_processes(const struct session *session);

/* Once attached. A server's workers are often such children, and do all of its work. */
void session_note_older_children(struct session *session);
