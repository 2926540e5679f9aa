/*
 * follower.h: reads a trace while it is being written, as the kernel's buffer is read.
 * Events that were taken or skipped are gone for the follower, and stay in the file.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct remote;
struct follower;

struct follower *follower_new(struct remote *remote);
void follower_free(struct follower *follower);

/* A header, and the newest events. They stay. */
bool follower_show(struct follower *follower, GString *text, GError **error);

/* Passes over all that has happened so far. */
bool follower_skip(struct follower *follower, GError **error);

/* Takes some of the oldest events. If there is none, follower_bell() tells of the next. */
bool follower_take(struct follower *follower, GString *text, GError **error);

/* A descriptor to poll. It stays readable until the next follower_take(). */
int follower_bell(const struct follower *follower);

/* Whether follower_take() has met the end of the trace, or there is no file to follow. */
bool follower_is_at_end(const struct follower *follower);
