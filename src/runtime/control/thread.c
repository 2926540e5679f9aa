#include "runtime/control/thread.h"

#include <sys/prctl.h>

#include "patch/lock.h"
#include "runtime/control/resync.h"
#include "runtime/process.h"
#include "runtime/session.h"
#include "runtime/start.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

enum {
	STACK_SIZE = 64 << 10
};

static struct errand first_errand;
static atomic_bool must_leave;

/* Returns whether the session is over. */
static bool serve(void)
{
	/* A recorder that gives up on us, as we are stopped, wakes us only once and in vain. */
	static const struct timespec patience = { .tv_nsec = 100L * 1000 * 1000 };
	struct desk_top *desk = &pwire_desk_1.top;
	const _Atomic uint32_t *alive = mutex_word(&bulletin->alive);

	for (uint32_t seen = *alive; session_is_live(); seen = *alive) {
		uint8_t ticket = desk->ticket;

		if (must_leave && !resync_is_under_way())
			return false;
		if (ticket == desk->served) {
			SYS(SYS_futex, alive, FUTEX_WAIT, seen,
			    resync_is_under_way() ? &patience : NULL);
			continue;
		}
		desk->report = resync_obey(desk->order);
		desk->served = ticket;
		ring_bell(&shared->report_bell);
	}
	/* The kernel tells only one of the recorder's death. */
	SYS(SYS_futex, alive, FUTEX_WAKE, INT_MAX);
	return true;
}

static void run(void)
{
	SYS(SYS_prctl, PR_SET_NAME, "probewire");
	if (first_errand.kind != ERRAND_JOIN)
		process_identify();
	if ((first_errand.kind != ERRAND_JOIN ||
	     start_session(first_errand.vdso, first_errand.is_calm)) &&
	    !serve())
		return;
	resync_obey(ORDER_FINISH);
	resync_restore(false);
}

bool control_thread_runs(void)
{
	uint32_t tid = pwire_desk_1.top.control_tid;

	return tid && SYS(SYS_tgkill, SYS(SYS_getpid), tid, 0) == 0;
}

/* A stack, room for thread-local variables as far down as ours lie, and a descriptor. All zeros. */
static char *make_room(void **descriptor)
{
	static char *room;
	size_t below = whole_pages((const char *)arch_thread_descriptor() - (char *)&cursor);
	size_t size = STACK_SIZE + below + 3 * ARCH_PAGE_SIZE;

	if (!room && !(room = map_private(0, size, MAP_NORESERVE)))
		return NULL;
	SYS(SYS_madvise, room, size, MADV_DONTNEED);
	*descriptor = room + STACK_SIZE + below + ARCH_PAGE_SIZE;
	*(void **)*descriptor = *descriptor;
	return room;
}

static bool spawn(const struct errand *errand)
{
	WITHOUT_SIGNALS();
	void *descriptor;
	char *stack = make_room(&descriptor);

	first_errand = *errand;
	must_leave = false;
	process.had_control_thread = true;
	return stack && arch_start_thread(CONTROL_THREAD_FLAGS, stack + STACK_SIZE,
	                                  &pwire_desk_1.top.control_tid, descriptor, run) > 0;
}

enum report control_thread_start(const struct errand *errand)
{
	if (!lock_try(&process.control_lock))
		return REPORT_AGAIN;

	bool runs = control_thread_runs();

	if (!runs) {
		pwire_desk_1.top.served = pwire_desk_1.top.ticket;
		pwire_desk_1.top.is_aside = false;
		runs = spawn(errand);
	}
	lock_release(&process.control_lock);
	return runs ? REPORT_DONE : REPORT_NO_THREAD;
}

bool control_thread_step_aside(void)
{
	static const struct timespec moment = { .tv_nsec = 100L * 1000 };
	struct desk_top *desk = &pwire_desk_1.top;

	/* Most processes never had one, and a sandbox may forbid what follows. */
	if (!process.had_control_thread || process.pid != SYS(SYS_getpid))
		return false;
	lock_take(&process.control_lock);

	uint32_t tid = desk->control_tid;

	if (!tid) {
		lock_release(&process.control_lock);
		return false;
	}
	desk->is_aside = true;
	must_leave = true;
	/* Its id is cleared a little before it stops counting as a thread. */
	while (SYS(SYS_tgkill, process.pid, tid, 0) == 0) {
		SYS(SYS_futex, &bulletin->alive, FUTEX_WAKE, INT_MAX);
		SYS(SYS_futex, &desk->control_tid, FUTEX_WAIT, desk->control_tid, &moment);
	}
	return true;
}

void control_thread_come_back(void)
{
	spawn(&(struct errand){ .kind = ERRAND_START });
	pwire_desk_1.top.is_aside = false;
	lock_release(&process.control_lock);
}

void control_thread_dismiss(void)
{
	if (!control_thread_step_aside())
		return;
	process.had_control_thread = false;
	pwire_desk_1.top.is_aside = false;
	lock_release(&process.control_lock);
}

void control_thread_heal(void)
{
	if (bulletin->is_attached && !mutex_is_held(&bulletin->alive) && !session_is_over &&
	    !session_is_quiet && !process.has_healed && writer_tenure() == TENURE_ALONE &&
	    !atomic_exchange(&process.has_healed, true))
		control_thread_start(&(struct errand){ .kind = ERRAND_START });
}
