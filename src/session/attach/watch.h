/* watch.h: tells when attached processes end. We are not their parent, so no signal does. */
#pragma once

#include "session/session.h"

struct watch {
	pid_t pid; /* one of the session's processes, while any is left */
	int fd;    /* readable when that has ended; or -1 */
};

struct watch watch_new(pid_t pid);

/* Tells the session of an end, and moves on to a process that is left. False if none is. */
bool watch_update(struct watch *watch, struct session *session);
