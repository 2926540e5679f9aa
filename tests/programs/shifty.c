// A server that does on request what makes attaching to it hard. It answers each line with one.
//
// flags: -pthread -D_GNU_SOURCE
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "hazard.h"

enum {
	NOBODY = 65534,
	SPINNERS = 3,
};

static char **own_arguments;
static sigjmp_buf recovery;
static uintptr_t fault_pc;
static atomic_long spins;

TRACED void work(void)
{
	BARRIER();
}

/* Its loop leads back into its first five bytes, and it stays there. */
void spin_for_ever(void);
__asm__(".text\n.p2align 4\n.type spin_for_ever, @function\nspin_for_ever: .cfi_startproc\n"
        "xor %eax, %eax\n1: pause\ninc %eax\njmp 1b\n"
        ".cfi_endproc\n.size spin_for_ever, . - spin_for_ever");

TRACED long spin_lightly(long value)
{
	OPAQUE(value);
	return value + 1;
}

static void *spin(void *is_stuck)
{
	if (is_stuck)
		spin_for_ever();
	for (long count = 0;; count++)
		if (spin_lightly(count) != count + 1 || (count % 4096 == 0 && ++spins < 0))
			abort();
}

TRACED int load(const int *pointer)
{
	return *(const volatile int *)pointer;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	fault_pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	siglongjmp(recovery, 1);
}

static const char *fault(void)
{
	const int *nowhere = NULL;

	OPAQUE(nowhere);
	if (!sigsetjmp(recovery, 1))
		printf("%d", load(nowhere));
	return fault_pc - (uintptr_t)load < 16 ? "the fault is where it should be" : "it is not";
}

static void show_handler(void)
{
	struct sigaction action;
	uintptr_t raw[4];

	sigaction(SIGSEGV, NULL, &action);
	syscall(SYS_rt_sigaction, SIGSEGV, NULL, raw, sizeof(uint64_t));
	printf("%s by libc, %s by the kernel\n", action.sa_sigaction == on_fault ? "own" : "other",
	       *raw == (uintptr_t)on_fault ? "own" : "other");
}

/* The child works once, and then for each SIGUSR1 a great deal. Returns when it has. */
static pid_t start_child(void)
{
	int ready[2], signal;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);

	pid_t child = pipe(ready) ? -1 : fork();

	if (child) {
		close(ready[1]);
		return read(ready[0], &signal, 1) == 0 ? child : -1;
	}
	work();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(ready[1]);
	while (sigwait(&set, &signal) == 0)
		for (int i = 0; i < 10000; i++) {
			work();
			if (i % 1000 == 0)
				usleep(1);
		}
	_exit(1);
}

static int forbid_memory_files(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules });
}

static int obey(const char *order)
{
	if (!strcmp(order, "work"))
		work();
	else if (!strcmp(order, "fork"))
		return start_child();
	else if (!strcmp(order, "move") && fork())
		_exit(0);
	else if (!strcmp(order, "exec"))
		execv("/proc/self/exe", own_arguments);
	else if (!strcmp(order, "spawn"))
		return system("true");
	else if (!strcmp(order, "leave"))
		pthread_exit(NULL);
	else if (!strcmp(order, "hide"))
		return prctl(PR_SET_DUMPABLE, 0);
	else if (!strcmp(order, "forbid"))
		return forbid_memory_files();
	else if (!strcmp(order, "unshare"))
		return unshare(CLONE_NEWUSER);
	else if (!strcmp(order, "resign"))
		return setgroups(0, NULL) || setgid(NOBODY) || setresuid(NOBODY, NOBODY, NOBODY);
	for (long before = spins; before && spins < before + 2L * SPINNERS;)
		usleep(1000);
	return 0;
}

static void serve(void)
{
	static char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (!strcmp(line, "fault"))
			puts(fault());
		else if (!strcmp(line, "handler"))
			show_handler();
		else
			printf("%d\n", obey(line));
	}
	exit(0);
}

static void serve_in_coroutine(void)
{
	static char stack[8192];
	static ucontext_t context;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&context, serve, 0);
	setcontext(&context);
}

int main(int count, char **arguments)
{
	const char *mode = count > 1 ? arguments[1] : "";

	own_arguments = arguments;
	setlinebuf(stdout);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
	          NULL);
	if (!strcmp(mode, "jail") && chroot("."))
		return 1;
	for (intptr_t i = 0; !strcmp(mode, "spin") && i < SPINNERS; i++)
		pthread_create(&(pthread_t){ 0 }, NULL, spin, (void *)(intptr_t)(i == 0));
	while (!strcmp(mode, "spin") && !spins)
		usleep(1000);
	printf("pid %d\n", getpid());
	if (!strcmp(mode, "coroutine"))
		serve_in_coroutine();
	serve();
}
