/*
 * channel.h: what the two ends of a control connection agree on.
 *
 * The socket is abstract, so nothing is left behind, and its name says whom the session traces.
 * The client sends words, each with its NUL, and ends its half of the stream. The server sends a
 * verdict and then text, which is the reply or else the message of the failure.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The processes whose PID leads to a session. */
struct control_scope {
	pid_t owner;     /* the probewire that the user started; so do its descendants */
	pid_t target;    /* the process that it attached to, or 0 */
	uint64_t memory; /* the inode of a file that each traced process maps, or 0 */
};

struct control_address {
	struct control_scope scope;
	uint64_t salt; /* random, so that nobody can take the name first */
};

/* After the verdict on this one, the connection stays open until the session ends. */
#define WATCH_COMMAND "(watch)" /* no word that a user would try */

/* A verdict is 32 bits: one of these, or an errno. */
enum {
	VERDICT_DONE = 0,
	VERDICT_USAGE = -1,
};

/* Returns the length of `socket`. */
socklen_t control_address_format(const struct control_address *address, struct sockaddr_un *socket);

/* Of every session in our PID and network namespaces, as far as the names can be believed. */
GArray *control_addresses(void);

/* Who is at the other end: as it was when it connected, or began to listen. */
struct ucred channel_peer(int socket);

/* Up to the end of the stream. False, with errno, on failure or past `limit` bytes. */
bool channel_receive(int socket, GString *text, size_t limit);
bool channel_send(int socket, const void *data, size_t size);
