#include "session/witness.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"

enum {
	PATIENCE_MS = 2000 /* someone may have stopped or killed it */
};

/* It shares our memory, which makes it cheap to start, so it must keep out of libc. */
__attribute__((no_sanitize("address", "undefined"))) static int listen_in(void *data)
{
	static const struct timespec no_wait;
	int socket = ((struct witness *)data)->sockets[1];
	unsigned char signal = 1;

	arch_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0, 0);
	/* Under our name, a signal sent by name would look like one for the group. */
	arch_syscall(SYS_prctl, PR_SET_NAME, (long)"signal-witness", 0, 0, 0, 0);
	while (arch_syscall(SYS_read, socket, (long)&signal, 1, 0, 0, 0) == 1) {
		uint64_t set = UINT64_C(1) << (signal - 1);

		signal = arch_syscall(SYS_rt_sigtimedwait, (long)&set, 0, (long)&no_wait,
		                      sizeof(set), 0, 0) > 0;
		arch_syscall(SYS_write, socket, (long)&signal, 1, 0, 0, 0);
	}
	return 0;
}

void witness_start(struct witness *witness)
{
	witness->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, witness->sockets);
	if (witness->pid == 0)
		witness->pid = clone(listen_in, witness->stack + sizeof(witness->stack),
		                     CLONE_VM | CLONE_FILES, witness);
}

void witness_stop(struct witness *witness)
{
	if (witness->pid < 0)
		return;
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, __WCLONE);
	close(witness->sockets[0]);
	close(witness->sockets[1]);
}

bool witness_saw(const struct witness *witness, int signal)
{
	struct pollfd answer = { .fd = witness->sockets[0], .events = POLLIN };
	unsigned char byte = signal;

	/* The kernel signals the newer members of a group first, so the witness has it by now. */
	return witness->pid > 0 && write(answer.fd, &byte, 1) == 1 &&
	       poll(&answer, 1, PATIENCE_MS) == 1 && read(answer.fd, &byte, 1) == 1 && byte;
}
