/*
 * server.h: answers `probewire ctl` for one session of any kind, to our own user and to root.
 * Its thread sleeps until somebody connects.
 */
#pragma once

#include "session/control/channel.h"
#include "session/control/command.h"

struct control;

/* From now on callers find the session, and wait for control_start(). */
struct control *control_open(struct control_scope scope, GError **error);

/* Before control_start(). `commands` may be NULL; both must last until control_close(). */
void control_offer(struct control *control, const struct control_command *commands, void *context);

typedef void control_chore(void *context);

/* Before it too. `run` is called once: ahead of the first command; or between two, after a time. */
void control_prepare(struct control *control, control_chore *run, void *context);
void control_schedule(struct control *control, uint64_t delay_ns, control_chore *run,
                      void *context);

void control_start(struct control *control);

/* Waits for a command that is under way. Not for a command to call. */
void control_close(struct control *control);
