/* lock.h: `LOCKED(&mutex);` holds a GMutex until the end of the scope. */
#pragma once

#include <glib.h>

#define LOCKED(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) locked_ = g_mutex_locker_new(mutex)
