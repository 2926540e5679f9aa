/* start.h: makes the runtime ready for a session whose memory it has just mapped. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For any thread, once a process and program. False if the process cannot be traced. */
bool start_process(const void *first_stack);

/* `is_calm` says that no thread still uses what an earlier session left. */
bool start_session(uintptr_t vdso, bool is_calm);
