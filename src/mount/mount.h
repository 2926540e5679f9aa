/* mount.h: offers the commands of a session as files, under the names that the kernel uses. */
#pragma once

#include "session/control/client.h"

/* Returns, with `folder` unmounted, after a signal, an unmount or the end of the session. */
bool mount_session(const struct control_address *address, const char *folder, GError **error);
