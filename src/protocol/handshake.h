/*
 * handshake.h: how a program that has just started reaches the recorder. It connects to the
 * session's socket, sends the secret, and gets the two files of shared.h.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The last two variables of a traced program's first environment. The runtime takes both out. */
#define PRELOAD_PREFIX "LD_PRELOAD="
#define SESSION_PREFIX "PROBEWIRE_SESSION="

/* A session is the name of an abstract socket, which all can see, and then a secret. */
enum {
	SESSION_NAME_SIZE = 32,
	SESSION_SECRET_SIZE = 32,
	SESSION_SIZE = SESSION_NAME_SIZE + SESSION_SECRET_SIZE,
};

union two_files {
	struct cmsghdr header;
	char room[CMSG_SPACE(2 * sizeof(int))];
};

/* Returns the length of the address. */
static inline socklen_t session_address(const char *session, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, session, SESSION_NAME_SIZE);
	return offsetof(struct sockaddr_un, sun_path) + 1 + SESSION_NAME_SIZE;
}
