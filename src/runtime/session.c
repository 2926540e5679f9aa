#include "runtime/session.h"

#include <elf.h>
#include <errno.h>

#include "protocol/environment.h"
#include "protocol/window.h"
#include "runtime/process.h"
#include "runtime/sys.h"

struct shared *shared;
const struct bulletin *bulletin;
char session_variable[sizeof(SESSION_PREFIX) + SESSION_SIZE];

atomic_bool session_is_quiet;

static struct window chunks, posts;

struct chunk *session_chunk(uint32_t index)
{
	return window_at(&chunks, (uint64_t)index * CHUNK_SIZE, CHUNK_SIZE + EVENT_SIZE);
}

const void *session_bulletin_at(uint64_t offset, uint64_t size)
{
	return window_at(&posts, offset, size);
}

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

static bool receive_files(int socket, int files[2])
{
	const char *name = session_variable + sizeof(SESSION_PREFIX) - 1;
	struct sockaddr_un address;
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

	if (SYS(SYS_connect, socket, &address, session_address(name, &address)) ||
	    SYS(SYS_sendto, socket, name + SESSION_NAME_SIZE, SESSION_SECRET_SIZE, MSG_NOSIGNAL) <
	            0)
		return false;
	do
		received = SYS(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
	while (received == -EINTR);
	if (received != 1 || control.header.cmsg_len < CMSG_LEN(0))
		return false;
	memcpy(files, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	return files[1] >= 0;
}

static char *map_file(int file, size_t size, int protection)
{
	char *start = mapped(SYS(SYS_mmap, NULL, size, protection, MAP_SHARED, file));

	/* A core dump would hold other processes' events, and fill in every untouched page. */
	if (start)
		SYS(SYS_madvise, start, size, MADV_DONTDUMP);
	return start;
}

static bool map_files(const int files[2])
{
	bulletin = (const struct bulletin *)map_file(files[1], FIRST_POSTS_SIZE, PROT_READ);
	if (!bulletin)
		return false;

	size_t size = first_chunks_size(bulletin->chunk_limit);
	shared = (struct shared *)map_file(files[0], CHUNKS_OFFSET + size, PROT_READ | PROT_WRITE);
	if (!shared)
		return false;
	posts.extent = window_extent(bulletin, FIRST_POSTS_SIZE);
	chunks.extent = window_extent((char *)shared + CHUNKS_OFFSET, size);
	return true;
}

bool session_join(char **environment)
{
	if (!take_variables(environment))
		return false;

	int files[] = { -1, -1, SYS(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) };
	bool joined = files[2] >= 0 && receive_files(files[2], files) && map_files(files);

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] >= 0)
			SYS(SYS_close, files[i]);
	return joined && session_is_live();
}
