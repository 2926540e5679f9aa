#include "session/door.h"

#include <string.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/fd.h"

const char *door_session(const struct door *door)
{
	return door->variable + strlen(SESSION_PREFIX);
}

bool door_open(struct door *door, GError **error)
{
	struct sockaddr_un address;
	uint8_t random[SESSION_SIZE / 4 * 3];

	*door = (struct door){ .listener = -1 };
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return fail_errno(error, "cannot make a secret for the session");

	g_autofree char *session = g_base64_encode(random, sizeof(random));
	g_snprintf(door->variable, sizeof(door->variable), SESSION_PREFIX "%s", session);
	door->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (door->listener < 0 ||
	    bind(door->listener, (struct sockaddr *)&address, session_address(session, &address)) ||
	    listen(door->listener, SOMAXCONN))
		return fail_errno(error, "cannot make the session's socket");
	return true;
}

static void hang_up(struct door *door, size_t caller)
{
	close(door->callers[caller]);
	door->caller_count--;
	memmove(&door->callers[caller], &door->callers[caller + 1],
	        (door->caller_count - caller) * sizeof(*door->callers));
}

void door_close(struct door *door)
{
	while (door->caller_count)
		hang_up(door, 0);
	fd_clear(&door->listener);
}

size_t door_polls(const struct door *door, struct pollfd *polls)
{
	polls[0] = (struct pollfd){ .fd = door->listener, .events = POLLIN };
	for (size_t i = 0; i < door->caller_count; i++)
		polls[1 + i] = (struct pollfd){ .fd = door->callers[i], .events = POLLIN };
	return 1 + door->caller_count;
}

static bool is_secret(const struct door *door, const char *offered)
{
	char difference = 0; /* With no early exit, the time taken gives nothing away. */

	for (size_t i = 0; i < SESSION_SECRET_SIZE; i++)
		difference |= offered[i] ^ door_session(door)[SESSION_NAME_SIZE + i];
	return difference == 0;
}

void door_send_files(int socket, const int files[2])
{
	union two_files control = { .header = { CMSG_LEN(2 * sizeof(int)), SOL_SOCKET,
		                                SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ "", 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), files, 2 * sizeof(int));
	sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* False while the caller has yet to speak. */
static bool hear(const struct door *door, int caller, const int files[2])
{
	char secret[SESSION_SECRET_SIZE];
	ssize_t size = recv(caller, secret, sizeof(secret), 0);

	if (size == sizeof(secret) && is_secret(door, secret))
		door_send_files(caller, files);
	return size >= 0 || errno != EAGAIN;
}

void door_answer(struct door *door, const int files[2])
{
	int caller = door->listener < 0
	                     ? -1
	                     : accept4(door->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	for (size_t i = door->caller_count; i-- > 0;)
		if (hear(door, door->callers[i], files))
			hang_up(door, i);
	if (caller < 0)
		return;
	/* Anyone may connect, so silent callers must not keep others out. */
	if (door->caller_count == MAX_CALLERS)
		hang_up(door, 0);
	door->callers[door->caller_count++] = caller;
}
