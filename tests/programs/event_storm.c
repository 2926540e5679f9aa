// flags: -pthread
/* Threads, a forked child and a timer's handler all fire events whose fields check each other. */
#include <probewire/probewire.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

PWIRE_TRACEPOINT(storm, pair, (long, number), (long, square));
PWIRE_TRACEPOINT(storm, signal, (const char *, text));

enum {
	EVENTS = 150000 /* twice that is more than a block holds */
};

static atomic_long signals;

static void on_timer(int signal)
{
	(void)signal;
	signals++;
	pwire_trace(storm, signal, "from a handler");
}

static void *fire(void *unused)
{
	for (long i = 0; i < EVENTS; i++) {
		pwire_trace(storm, pair, -i, i * i);
		pwire_mark(storm, text, "%ld %s", i % 8, &"abcdefgh"[i % 8]);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	if (fork() == 0)
		_exit(fire(NULL) != NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_timer, .sa_flags = SA_RESTART },
	          NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	pthread_create(&thread, NULL, fire, NULL);
	fire(NULL);
	pthread_join(thread, NULL);
	signal(SIGALRM, SIG_IGN);
	wait(NULL);
	printf("%ld\n", (long)signals);
	return 0;
}
