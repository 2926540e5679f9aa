/* client.h: finds the session that traces a process, and gives it commands. */
#pragma once

#include "session/control/channel.h"
#include "session/control/command.h"

/* `pid` is a traced process, or the probewire that traces it. */
bool control_find(pid_t pid, struct control_address *address, GError **error);

/* The reply to a command, or NULL. It gives up when `cancel`, which may be -1, is readable. */
GString *control_ask(const struct control_address *address, const char *const *words, int cancel,
                     GError **error);

/* A descriptor that becomes readable when the session ends; or -1. */
int control_watch(const struct control_address *address, GError **error);
