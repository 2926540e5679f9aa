// A thread in each kind of blocking system call. On a line of input it wakes them all, and says
// which calls had returned before that, or returned anything else than they should.
//
// flags: -pthread -D_GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	LONG_S = 1000,
	NAP_MS = 50,
	BULK = 1 << 20,
};

static const struct timespec long_time = { .tv_sec = LONG_S };
static int gate[2]; /* becomes readable, and stays so */
static int sockets[2], sink[2], outlet[2], source[2], mail[2], poller, idle_poller, semaphores;
static char sent[BULK], received[BULK];
static atomic_bool is_time;
static sem_t semaphore;
static pid_t child;

static bool in_read(void)
{
	return read(gate[0], (char[1]){ 0 }, 1) == 0;
}

static bool in_poll(void)
{
	return poll(&(struct pollfd){ gate[0], POLLIN, 0 }, 1, LONG_S * 1000) == 1;
}

static bool in_select(void)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(gate[0], &set);
	return select(gate[0] + 1, &set, NULL, NULL, &(struct timeval){ LONG_S, 0 }) == 1;
}

/* The mask of the call must not become the thread's. */
static bool in_ppoll(void)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigaddset(&mask, SIGUSR2);
	sigaddset(&mask, SIGCHLD);
	return ppoll(&(struct pollfd){ gate[0], POLLIN, 0 }, 1, &long_time, &mask) == 1 &&
	       !pthread_sigmask(SIG_BLOCK, NULL, &mask) && !sigismember(&mask, SIGUSR2) &&
	       sigismember(&mask, SIGUSR1);
}

static bool in_epoll(void)
{
	return epoll_wait(poller, &(struct epoll_event){ 0 }, 1, LONG_S * 1000) == 1;
}

static bool in_sigwait(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	return sigtimedwait(&set, NULL, &long_time) == SIGUSR1;
}

static bool in_recv(void)
{
	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ LONG_S, 0 },
	           sizeof(struct timeval));
	return recv(sockets[0], (char[1]){ 0 }, 1, 0) == 0;
}

static bool in_semop(void)
{
	return semtimedop(semaphores, &(struct sembuf){ .sem_op = -1 }, 1, &long_time) == 0;
}

static bool in_futex(void)
{
	return sem_timedwait(&semaphore, &(struct timespec){ time(NULL) + LONG_S, 0 }) == 0;
}

static bool in_wait(void)
{
	return waitpid(child, NULL, 0) == child;
}

/* These four have done a part of their work, which a signal would make them return with. */
static bool in_write(void)
{
	return write(sink[1], sent, BULK) == BULK;
}

static bool in_sendfile(void)
{
	int file = memfd_create("bulk", 0);

	return write(file, sent, BULK) == BULK &&
	       sendfile(outlet[1], file, &(off_t){ 0 }, BULK) == BULK;
}

static bool in_recv_all(void)
{
	return send(source[1], sent, 1, 0) == 1 &&
	       recv(source[0], (char[2]){ 0 }, 2, MSG_WAITALL) == 2;
}

static bool in_recvmsg_all(void)
{
	char first[2], second[2];
	struct iovec parts[] = { { first, sizeof(first) }, { second, sizeof(second) } };

	return recvmsg(mail[0], &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
	               MSG_WAITALL) == 4 &&
	       !memcmp(first, "ab", 2) && !memcmp(second, "cd", 2);
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static bool in_naps(void)
{
	while (!is_time) {
		double start = now_ms();

		if (nanosleep(&(struct timespec){ .tv_nsec = NAP_MS * 1000000L }, NULL) ||
		    now_ms() < start + NAP_MS)
			return false;
	}
	return true;
}

static bool in_epoll_naps(void)
{
	while (!is_time) {
		double start = now_ms();

		if (epoll_wait(idle_poller, &(struct epoll_event){ 0 }, 1, NAP_MS) ||
		    now_ms() < start + NAP_MS)
			return false;
	}
	return true;
}

static struct sleeper {
	const char *name;
	bool (*sleep)(void);
	pthread_t thread;
} sleepers[] = {
	{ "read", in_read, 0 },
	{ "poll", in_poll, 0 },
	{ "select", in_select, 0 },
	{ "ppoll", in_ppoll, 0 },
	{ "epoll", in_epoll, 0 },
	{ "sigwait", in_sigwait, 0 },
	{ "recv", in_recv, 0 },
	{ "semop", in_semop, 0 },
	{ "futex", in_futex, 0 },
	{ "wait", in_wait, 0 },
	{ "naps", in_naps, 0 },
	{ "epoll_naps", in_epoll_naps, 0 },
	{ "write", in_write, 0 },
	{ "sendfile", in_sendfile, 0 },
	{ "recv_all", in_recv_all, 0 },
	{ "recvmsg_all", in_recvmsg_all, 0 },
	{ 0 },
};

static void *run(void *data)
{
	const struct sleeper *sleeper = data;

	pthread_setname_np(pthread_self(), sleeper->name);
	if (sleeper->sleep() && is_time)
		return NULL;
	printf("%s returned wrongly: %s\n", sleeper->name, strerror(errno));
	semctl(semaphores, 0, IPC_RMID);
	exit(1);
}

static void wake_all(void)
{
	is_time = true;
	close(gate[1]);
	close(sockets[1]);
	kill(getpid(), SIGUSR1);
	kill(child, SIGKILL);
	semop(semaphores, &(struct sembuf){ .sem_op = 1 }, 1);
	sem_post(&semaphore);
	send(source[1], sent, 1, 0);
	send(mail[1], "bcd", 3, 0);
	for (ssize_t done = 0; done < BULK;)
		done += read(sink[0], received + done, BULK - done);
	if (!memcmp(sent, received, BULK))
		recv(outlet[0], received, BULK, MSG_WAITALL);
}

static void *conduct(void *unused)
{
	printf("pid %d\n", getpid());
	fflush(stdout);
	getchar();
	wake_all();
	for (const struct sleeper *sleeper = sleepers; sleeper->name; sleeper++)
		if (sleeper->thread)
			pthread_join(sleeper->thread, NULL);
	semctl(semaphores, 0, IPC_RMID);
	puts(memcmp(sent, received, BULK) ? "the data is wrong" : "all is well");
	exit(0);
	return unused;
}

// The first thread, which is the one that a tracer borrows, sleeps in the call that is named.
int main(int count, char **arguments)
{
	struct sleeper *own = NULL;
	pthread_t conductor;
	sigset_t set;

	if (count != 2 || (child = fork()) == 0)
		return count != 2 || close(STDOUT_FILENO) || close(STDERR_FILENO) || pause();
	for (size_t i = 0; i < BULK; i++)
		sent[i] = (char)(i % 251);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	/* Though ignored, it interrupts some thread if the child's parent thread is just ending. */
	sigaddset(&set, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	if (pipe(gate) || pipe(sink) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, source) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, outlet) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, mail) || send(mail[1], "a", 1, 0) != 1)
		return 1;
	semaphores = semget(IPC_PRIVATE, 1, 0600);
	sem_init(&semaphore, 0, 0);
	poller = epoll_create1(0);
	idle_poller = epoll_create1(0);
	epoll_ctl(poller, EPOLL_CTL_ADD, gate[0], &(struct epoll_event){ .events = EPOLLIN });
	for (struct sleeper *sleeper = sleepers; sleeper->name; sleeper++) {
		if (strcmp(sleeper->name, arguments[1]) == 0)
			(own = sleeper)->thread = pthread_self();
		else
			pthread_create(&sleeper->thread, NULL, run, sleeper);
	}
	pthread_create(&conductor, NULL, conduct, NULL);
	if (own)
		run(own);
	pthread_exit(NULL);
}
