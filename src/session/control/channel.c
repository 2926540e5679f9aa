#include "session/control/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "session/tasks.h"

#define NAME_FORMAT "probewire/%" PRIu64 "/%d/%d/%" PRIu64 "/%" PRIx64

enum {
	PART_SIZE = 1 << 16
};

socklen_t control_address_format(const struct control_address *address, struct sockaddr_un *socket)
{
	*socket = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       g_snprintf(socket->sun_path + 1, sizeof(socket->sun_path) - 1, NAME_FORMAT,
	                  own_pid_namespace(), address->scope.owner, address->scope.target,
	                  address->scope.memory, address->salt);
}

GArray *control_addresses(void)
{
	GArray *addresses = g_array_new(false, false, sizeof(struct control_address));
	g_autofree char *table = NULL;

	g_file_get_contents("/proc/self/net/unix", &table, NULL, NULL);
	for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strstr(line, " @");
		struct control_address address;
		uint64_t namespace;

		if (name &&
		    sscanf(name, " @" NAME_FORMAT, &namespace, &address.scope.owner,
		           &address.scope.target, &address.scope.memory, &address.salt) == 5 &&
		    namespace == own_pid_namespace())
			g_array_append_val(addresses, address);
	}
	return addresses;
}

struct ucred channel_peer(int socket)
{
	struct ucred peer = { .uid = -1 };

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

bool channel_receive(int socket, GString *text, size_t limit)
{
	while (text->len <= limit) {
		char *room = text_reserve(text, PART_SIZE);
		ssize_t size = TEMP_FAILURE_RETRY(recv(socket, room, PART_SIZE, 0));

		if (size <= 0)
			return size == 0;
		text_commit(text, room + size);
	}
	errno = E2BIG;
	return false;
}

bool channel_send(int socket, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t part = TEMP_FAILURE_RETRY(
			send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL));

		if (part < 0)
			return false;
		done += part;
	}
	return true;
}
