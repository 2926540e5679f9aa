/* door.h: the socket at which a program that has just started gets the shared memory. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>

#include "protocol/handshake.h"

enum {
	MAX_CALLERS = 256,
	DOOR_POLLS = 1 + MAX_CALLERS,
};

struct door {
	char variable[sizeof(SESSION_PREFIX) + SESSION_SIZE]; /* for the program's environment */
	int listener;
	int callers[MAX_CALLERS]; /* connected but not heard from, oldest first */
	size_t caller_count;
};

bool door_open(struct door *door, GError **error);
void door_close(struct door *door);

/* Fills in up to DOOR_POLLS entries, and returns how many. */
size_t door_polls(const struct door *door, struct pollfd *polls);

/* Hands `files` to the callers that know the secret. Never blocks. */
void door_answer(struct door *door, const int files[2]);

/* SESSION_SIZE bytes: its name, and the secret. */
const char *door_session(const struct door *door);

/* For a process that is reached in another way. */
void door_send_files(int socket, const int files[2]);
