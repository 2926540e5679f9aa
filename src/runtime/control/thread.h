/*
 * thread.h: the control thread, which sleeps until the recorder has an order, or is gone. It then
 * restores the code and ends.
 *
 * libc does not know of it, so a program with one thread keeps its short cuts, and ends with its
 * own last thread. It blocks all signals, and runs nothing but the runtime.
 */
#pragma once

#include "protocol/orders.h"

bool control_thread_runs(void);

/* Unless it runs already. For ERRAND_JOIN, the thread begins by starting the session. */
enum report control_thread_start(const struct errand *errand);

/*
 * Ends it for the length of a call that would fail because of it, or leave it with rights that the
 * program gives up. If the first returns true, call the second, whose thread it then takes after.
 */
bool control_thread_step_aside(void);
void control_thread_come_back(void);

/* The same for good. The recorder can start another. */
void control_thread_dismiss(void);

/* A child of an attached process has none, so its probes call this when the recorder is gone. */
void control_thread_heal(void);
