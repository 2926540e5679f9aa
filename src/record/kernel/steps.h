/* steps.h: writes a kernel thread's steps. One thread at a time may work on each. */
#pragma once

#include "record/kernel/thread.h"

/* Those up to `until`. The thread must have a scribe. */
void kernel_steps_write(struct kernel_thread *thread, uint64_t until);

/*
 * Those that come before the stream's next event, which has this `time`. Returns up to when the
 * stream may then go on, which is at most `until`; or 0 if it must wait for the next round.
 */
uint64_t kernel_steps_write_before(struct kernel_thread *thread, uint64_t time, uint64_t until);
