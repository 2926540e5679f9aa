/* lock.h: the one lock behind every change. Sites never take it, and a fork waits for it. */
#pragma once

#include "protocol/tracepoint.h"

extern struct tap_owner library_owner;

int library_lock(void);
void library_unlock(const int *unused);

/* Holds the lock until the end of the scope. Nothing under it may call the loader. */
#define LOCKED() __attribute__((cleanup(library_unlock), unused)) int locked_ = library_lock()
