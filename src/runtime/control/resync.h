/* resync.h: brings a running process into line with what the recorder wants, or back to itself. */
#pragma once

#include "protocol/orders.h"

/* For the control thread. */
enum report resync_obey(enum order order);
bool resync_is_under_way(void);

/*
 * Ends the session, and takes out as much as can be. If all other threads are held, that is all
 * that no place on the desk is in the way of.
 */
enum report resync_restore(bool are_threads_held);
