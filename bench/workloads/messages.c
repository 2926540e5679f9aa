// flags: -pthread -Iinclude
/* Like hackbench: each sender writes to every receiver's socket, with a tracepoint at each step. */
#include <probewire/probewire.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

PWIRE_TRACEPOINT(messages, step, (const char *, what), (int, fd), (long, number));

enum {
	PAIRS = 8,
	ROUNDS = 2500,
	MESSAGE_SIZE = 100,
};

static int sockets[PAIRS][2];

static void *send_all(void *unused)
{
	char message[MESSAGE_SIZE] = { 0 };

	for (long i = 0; i < ROUNDS * PAIRS; i++) {
		int fd = sockets[i % PAIRS][0];

		pwire_trace(messages, step, "send", fd, i);
		if (write(fd, message, sizeof(message)) != sizeof(message))
			abort();
		pwire_trace(messages, step, "sent", fd, i);
	}
	return unused;
}

static void *receive_all(void *socket)
{
	char message[MESSAGE_SIZE];
	int fd = *(int *)socket;

	for (long i = 0; i < ROUNDS * PAIRS; i++) {
		pwire_trace(messages, step, "wait", fd, i);
		if (recv(fd, message, sizeof(message), MSG_WAITALL) != sizeof(message))
			abort();
		pwire_trace(messages, step, "received", fd, i);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[2 * PAIRS];

	for (int i = 0; i < PAIRS; i++)
		if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]) != 0)
			return 1;
	for (int i = 0; i < 2 * PAIRS; i++)
		pthread_create(&threads[i], NULL, i % 2 ? send_all : receive_all,
		               &sockets[i / 2][1]);
	for (int i = 0; i < 2 * PAIRS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
