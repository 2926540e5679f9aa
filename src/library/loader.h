/* loader.h: the modules of the process, as the dynamic loader sees them. */
#pragma once

#include <link.h>

/*
 * Runs `job` while no module comes or goes, and returns what that does. Call it without the lock.
 * `job` may take that, and may call dl_iterate_phdr() under it.
 */
int loader_hold(int (*job)(void *data), void *data);

/*
 * From now on the loader calls `listener` when it has loaded or unloaded modules, before any of
 * their constructors. Call it without the lock, and always with the same one. 0 or a negative
 * errno.
 */
int loader_listen(void (*listener)(void));
