// Gives the kernel work of a known size. usage: kernel_work (WHAT NUMBER)...
//
// flags: -pthread
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

enum {
	CALLS_EACH = 100
};

static char **rest;
static int gate[2];

TRACED static void ask_once(void)
{
	syscall(SYS_getppid);
	NO_TAIL_CALL();
}

TRACED static void ask(long count)
{
	while (count-- > 0)
		ask_once();
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

TRACED static void nap(long ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * 1000000 };
	long start = now_ns();

	syscall(SYS_nanosleep, &time, NULL);
	printf("%ld\n", now_ns() - start);
}

TRACED static void write_bytes(long count)
{
	int nowhere = open("/dev/null", O_WRONLY);

	for (long size = 1; size <= count; size++)
		if (write(nowhere, rest, size % 8) < 0)
			exit(1);
}

/* Each call starts on one CPU and returns on the other. */
TRACED static void migrate(long count)
{
	for (long i = 0; i < count; i++) {
		cpu_set_t cpus = { 0 };

		CPU_SET(i % 2, &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
	}
}

TRACED static void *worker(void *unused)
{
	char byte;

	ask(CALLS_EACH);
	return read(gate[0], &byte, 1) > 0 ? unused : NULL;
}

/* They all sleep in one kernel function for a while. */
static void threads(long count)
{
	pthread_t *all = calloc(count, sizeof(*all));

	if (pipe(gate))
		exit(1);
	for (long i = 0; i < count; i++)
		pthread_create(&all[i], NULL, worker, NULL);
	usleep(100000);
	close(gate[1]);
	for (long i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
}

static void children(long count)
{
	for (long i = 0; i < count; i++) {
		if (fork() == 0) {
			ask(CALLS_EACH);
			_exit(0);
		}
		wait(NULL);
	}
}

TRACED static void exec_rest(long unused)
{
	fflush(stdout);
	execv("/proc/self/exe", rest - 1);
	exit((int)unused + 1);
}

static void *exec_from_thread(void *unused)
{
	exec_rest(0);
	return unused;
}

static void thread_exec(long unused)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_from_thread, (void *)unused);
	pthread_join(thread, NULL);
}

/* Makes the file "atN", and waits for the file "goN". */
static void meet(long number)
{
	char name[32];

	snprintf(name, sizeof(name), "at%ld", number);
	close(creat(name, 0600));
	snprintf(name, sizeof(name), "go%ld", number);
	while (access(name, F_OK))
		usleep(20000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long number);
	} works[] = {
		{ "ask", ask },         { "nap", nap },         { "write", write_bytes },
		{ "migrate", migrate }, { "threads", threads }, { "children", children },
		{ "exec", exec_rest },  { "meet", meet },       { "thread-exec", thread_exec },
	};

	for (int i = 1; i + 1 < argc; i += 2) {
		rest = argv + i + 2;
		for (size_t j = 0; j < sizeof(works) / sizeof(*works); j++)
			if (strcmp(argv[i], works[j].name) == 0)
				works[j].run(atol(argv[i + 1]));
	}
	return 0;
}
