#include "runtime/process.h"

#include <sys/stat.h>

#include "runtime/session.h"
#include "runtime/sys.h"

enum {
	SLOW_PATH_STACK = 768,
	WAS_STEPPING = 1 << (SIGKILL - 1), /* a bit of a mask that the kernel ignores */
};

struct process process;

/* A child inherits these. */
static _Atomic uint32_t generations;
static _Atomic uint64_t pid_namespace;

bool process_init(void)
{
	return SYS(SYS_madvise, &process, sizeof(process), MADV_WIPEONFORK) == 0;
}

static uint64_t own_pid_namespace(void)
{
	struct stat file = { .st_ino = pid_namespace };

	SYS(SYS_newfstatat, -1, "/proc/self/ns/pid", &file, 0);
	return file.st_ino;
}

struct thread_identity process_identify(void)
{
	uint32_t pid = SYS(SYS_getpid), no_generation = 0;
	uint64_t no_image = 0;

	if (!process.generation) {
		pid_namespace = own_pid_namespace();
		process.pid = pid;
		atomic_compare_exchange_strong(&process.image, &no_image, session_new_image());
		atomic_compare_exchange_strong(&process.generation, &no_generation, ++generations);
	}
	/* A guest may have been cloned into a namespace of its own. */
	return (struct thread_identity){ pid == process.pid ? pid_namespace : own_pid_namespace(),
		                         pid, SYS(SYS_gettid) };
}

void process_assume_namespace(uint64_t inode)
{
	pid_namespace = inode;
}

void process_renew(void)
{
	if (process.generation) {
		process.guest_count = 0;
		memset(process.guests, 0, sizeof(process.guests));
		memset((void *)process.mapped_chunks, 0, sizeof(process.mapped_chunks));
	}
	pid_namespace = own_pid_namespace();
	process.pid = SYS(SYS_getpid);
	process.has_healed = false;
	process.image = session_new_image();
	process_stop_probes();
}

void process_stop_probes(void)
{
	process.generation = ++generations;
}

/* If the stack is about to run out, it must do so while the program can still handle the fault. */
__attribute__((noinline)) static void touch_stack(void)
{
	volatile char room[SLOW_PATH_STACK];

	room[0] = 0;
	(void)room[0];
}

uint64_t block_signals(void)
{
	uint64_t all = UINT64_MAX, mask = 0;
	/* A trap while its signal is blocked would kill the program. */
	bool was_stepping = arch_set_stepping(false);

	touch_stack();
	SYS(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof(mask));
	return mask | (was_stepping ? WAS_STEPPING : 0);
}

void restore_signals(const uint64_t *mask)
{
	SYS(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof(*mask));
	if (*mask & WAS_STEPPING)
		arch_set_stepping(true);
}
