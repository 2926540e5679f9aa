#include "runtime/session.h"

#include <elf.h>
#include <errno.h>

#include "protocol/environment.h"
#include "runtime/memory.h"
#include "runtime/process.h"
#include "runtime/sys.h"

char session_variable[sizeof(SESSION_PREFIX) + SESSION_SIZE];

atomic_bool session_is_quiet, session_is_over = true;
uint32_t session_era;

struct desk pwire_desk_1;

void session_go_quiet(void)
{
	if (!atomic_exchange(&session_is_quiet, true))
		session_count(MISHAP_SANDBOX, 1);
	process_stop_probes();
}

void session_wait(const _Atomic uint32_t *word, uint32_t seen)
{
	static const struct timespec patience = { .tv_nsec = 100L * 1000 * 1000 };

	SYS(SYS_futex, word, FUTEX_WAIT, seen, &patience);
}

static bool take_variables(char **environment)
{
	size_t count = environment_count(environment);

	if (count < 2)
		return false;

	char **ours = environment + count - 2;
	if (!has_prefix(ours[0], PRELOAD_PREFIX) || !has_prefix(ours[1], SESSION_PREFIX) ||
	    strlen(ours[1]) + 1 != sizeof(session_variable))
		return false;
	memcpy(session_variable, ours[1], sizeof(session_variable));
	memset(ours[0], 0, strlen(ours[0]));
	memset(ours[1], 0, strlen(ours[1]));
	/* Some programs walk on into the auxiliary vector; this and the old NULL are its first
	 * entry. */
	ours[0] = NULL;
	ours[1] = (char *)AT_IGNORE;
	return true;
}

static bool call_door(int socket, const char *session)
{
	struct sockaddr_un address;

	return SYS(SYS_connect, socket, &address, session_address(session, &address)) == 0 &&
	       SYS(SYS_sendto, socket, session + SESSION_NAME_SIZE, SESSION_SECRET_SIZE,
	           MSG_NOSIGNAL) >= 0;
}

static bool receive_files(int socket, int flags, int files[2])
{
	union two_files control = { 0 };
	char byte;
	struct iovec data = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	long received;

	do
		received = SYS(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC | flags);
	while (received == -EINTR);
	if (received != 1 || control.header.cmsg_len < CMSG_LEN(0))
		return false;
	memcpy(files, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	return files[1] >= 0;
}

/* `sockets` has room for two. */
static bool fetch_files(const char *session, int *sockets, int files[2])
{
	const int type = SOCK_SEQPACKET | SOCK_CLOEXEC;

	if (!*session)
		return SYS(SYS_socketpair, AF_UNIX, type, 0, sockets) == 0 &&
		       receive_files(*sockets, MSG_DONTWAIT, files);
	*sockets = SYS(SYS_socket, AF_UNIX, type, 0);
	return *sockets >= 0 && call_door(*sockets, session) && receive_files(*sockets, 0, files);
}

bool session_join(const char *session, bool is_calm)
{
	int files[] = { -1, -1, -1, -1 };
	bool joined = fetch_files(session, files + 2, files) && memory_map(files, is_calm);

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] >= 0)
			SYS(SYS_close, files[i]);
	if (!joined)
		return false;
	session_era++;
	pwire_desk_1.top.session = bulletin->id;
	pwire_desk_1.top.is_in_session = true;
	return bulletin_is_live(bulletin);
}

bool session_join_by_environment(char **environment)
{
	return take_variables(environment) &&
	       session_join(session_variable + sizeof(SESSION_PREFIX) - 1, true);
}

void session_begin(void)
{
	session_is_over = false;
}

void session_leave(void)
{
	if (!pwire_desk_1.top.is_in_session)
		return;
	session_is_over = true;
	process_stop_probes();
	memory_release();
	pwire_desk_1.top.is_in_session = false;
}
