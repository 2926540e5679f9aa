/*
 * memory.h: maps the files of a session, and lets go of them.
 * A thread may be using them at any time, so their addresses stay valid when the session has ended.
 */
#pragma once

#include <stdbool.h>

/* Sets `shared` and `bulletin`. See start_session() for `is_calm`. */
bool memory_map(const int files[2], bool is_calm);

/* Puts private memory in place of the files. */
void memory_release(void);
