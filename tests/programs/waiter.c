// Waits in known ways, by its first argument. Each `measured` call prints "NAME WALL CPU", in ns.
// flags: -pthread
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "stopwatch.h"

#define MEASURED(function)                                                                         \
	do {                                                                                       \
		long wall = now_ns(), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);                     \
		function();                                                                        \
		cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;                                     \
		printf(#function " %ld %ld\n", now_ns() - wall, cpu);                              \
	} while (0)

TRACED long tiny(long x)
{
	OPAQUE(x);
	return x + 1;
}

TRACED void nap(void)
{
	nap_ms(30);
}

TRACED void spin(void)
{
	long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 30000000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

TRACED void churn(void)
{
	for (long i = 0; i < 300000;)
		i = tiny(i);
}

TRACED void errand(void)
{
	nap();
	churn();
	nap();
}

TRACED void *in_thread(void *unused)
{
	nap();
	return unused;
}

static atomic_bool rival_may_stop;

static void *rival(void *unused)
{
	while (!rival_may_stop)
		;
	return unused;
}

static void keep_to_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	CHECK(sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
}

static void compete(void)
{
	pthread_t thread;

	keep_to_one_cpu();
	CHECK(pthread_create(&thread, NULL, rival, NULL) == 0);
	MEASURED(spin);
	MEASURED(errand);
	rival_may_stop = true;
	pthread_join(thread, NULL);
}

static void raise_family(char *program)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0);
	if (fork() == 0) {
		nap();
		execl(program, program, "nap", NULL);
	}
	pthread_join(thread, NULL);
	wait(NULL);
}

/* Switches far more often than the kernel's ring can hold. */
TRACED void flood(void)
{
	keep_to_one_cpu();
	prctl(PR_SET_TIMERSLACK, 1);
	for (int i = 0; i < 10000; i++)
		nanosleep(&(struct timespec){ 0, 20000 }, NULL);
}

/* The allocation is the first event after the sleep. */
TRACED void doze(void)
{
	nanosleep(&(struct timespec){ 0, 30000000 }, NULL);

	void *volatile block = malloc(1);

	free(block);
}

/* Each line of input makes it go on. */
static void obey(void)
{
	char line[32];

	printf("pid %d\n", getpid());
	while (fflush(stdout) == 0 && fgets(line, sizeof(line), stdin)) {
		if (line[0] == 'f')
			flood();
		else if (line[0] == 'c')
			churn();
		else
			nap();
		puts("done 0");
	}
}

static void list_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		puts(entry->d_name);
}

static void run_without_perf(char **command)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	CHECK(execv(command[0], command) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	if (strcmp(argv[1], "nap") == 0)
		MEASURED(nap);
	else if (strcmp(argv[1], "compete") == 0)
		compete();
	else if (strcmp(argv[1], "family") == 0)
		raise_family(argv[0]);
	else if (strcmp(argv[1], "doze") == 0)
		doze();
	else if (strcmp(argv[1], "obey") == 0)
		obey();
	else if (strcmp(argv[1], "descriptors") == 0)
		list_descriptors();
	else
		run_without_perf(argv + 2);
}
