#include "runtime/process.h"

#include <sys/stat.h>

#include "runtime/session.h"
#include "runtime/sys.h"

enum {
	SLOW_PATH_STACK = 768
};

enum lock_state {
	UNLOCKED,
	LOCKED,
	CONTENDED,
};

struct process process;

/* A child inherits these. */
static uint32_t generations;
static uint64_t pid_namespace;

bool process_init(void)
{
	return SYS(SYS_madvise, &process, sizeof(process), MADV_WIPEONFORK) == 0;
}

struct thread_identity process_identify(void)
{
	uint32_t pid = SYS(SYS_getpid);

	/* A guest may have been cloned into a namespace of its own. */
	if (pid != process.pid) {
		struct stat file = { .st_ino = pid_namespace };

		SYS(SYS_newfstatat, -1, "/proc/self/ns/pid", &file, 0);
		if (process.generation)
			return (struct thread_identity){ file.st_ino, pid, SYS(SYS_gettid) };
		pid_namespace = file.st_ino;
		process.pid = pid;
		process.image = atomic_fetch_add(&shared->images, 1);
		process.generation = ++generations;
	}
	return (struct thread_identity){ pid_namespace, pid, SYS(SYS_gettid) };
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

	touch_stack();
	SYS(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof(mask));
	return mask;
}

void restore_signals(uint64_t mask)
{
	SYS(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}

void process_lock(void)
{
	uint32_t state = UNLOCKED;

	if (atomic_compare_exchange_strong(&process.lock, &state, LOCKED))
		return;
	while (atomic_exchange(&process.lock, CONTENDED) != UNLOCKED)
		SYS(SYS_futex, &process.lock, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void process_unlock(void)
{
	if (atomic_exchange(&process.lock, UNLOCKED) == CONTENDED)
		SYS(SYS_futex, &process.lock, FUTEX_WAKE_PRIVATE, 1);
}
