#include "runtime/control/transfer.h"

#include <sys/uio.h>

#include "runtime/sys.h"

#define IN_SECTION __attribute__((section("pwire_transfer"), flatten))

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's */
extern const char __start_pwire_transfer[], __stop_pwire_transfer[];

bool transfer_holds(uintptr_t pc)
{
	return pc >= (uintptr_t)__start_pwire_transfer && pc < (uintptr_t)__stop_pwire_transfer;
}

static bool is_stream(int socket)
{
	int type = 0;
	socklen_t size = sizeof(type);

	SYS(SYS_getsockopt, socket, SOL_SOCKET, SO_TYPE, &type, &size);
	return type == SOCK_STREAM;
}

/* By the same system call, which is the one that a sandbox is sure to allow. */
static long transfer_part(const struct transfer *transfer, struct iovec part)
{
	const uint64_t *in = transfer->arguments;

	if (transfer->number == SYS_writev)
		return SYS(SYS_writev, in[0], &part, 1);
	if (transfer->number == SYS_sendmsg || transfer->number == SYS_recvmsg)
		return SYS(transfer->number, in[0],
		           (&(struct msghdr){ .msg_iov = &part, .msg_iovlen = 1 }),
		           in[2] | MSG_NOSIGNAL);
	return SYS(transfer->number, in[0], part.iov_base, part.iov_len, in[3] | MSG_NOSIGNAL);
}

IN_SECTION void pwire_transfer_1(const struct transfer *transfer, int64_t *result)
{
	const uint64_t *in = transfer->arguments;
	struct iovec only = { (void *)in[1], in[2] };
	struct msghdr whole = { .msg_iov = &only, .msg_iovlen = 1 };
	size_t done = transfer->result;

	/* The kernel has moved the offset on. */
	if (transfer->number == SYS_sendfile) {
		long moved = SYS(SYS_sendfile, in[0], in[1], in[2], in[3] - done);

		*result += moved > 0 ? moved : 0;
		return;
	}
	if (transfer->number == SYS_writev)
		whole = (struct msghdr){ .msg_iov = (struct iovec *)in[1], .msg_iovlen = in[2] };
	else if (transfer->number == SYS_sendmsg || transfer->number == SYS_recvmsg)
		whole = *(const struct msghdr *)in[1];
	/* The rest's ancillary data would be lost. */
	if ((transfer->number == SYS_recvfrom || transfer->number == SYS_recvmsg) &&
	    (whole.msg_control || !is_stream(in[0])))
		return;
	for (const struct iovec *part = whole.msg_iov; part < whole.msg_iov + whole.msg_iovlen;
	     part++) {
		if (done >= part->iov_len) {
			done -= part->iov_len;
			continue;
		}

		struct iovec rest = { (char *)part->iov_base + done, part->iov_len - done };
		long moved = transfer_part(transfer, rest);

		*result += moved > 0 ? moved : 0;
		if ((size_t)moved != rest.iov_len)
			return;
		done = 0;
	}
}
