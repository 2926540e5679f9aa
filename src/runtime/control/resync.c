#include "runtime/control/resync.h"

#include "patch/lock.h"
#include "runtime/clock.h"
#include "runtime/control/edits.h"
#include "runtime/control/tracepoints.h"
#include "runtime/loader.h"
#include "runtime/session.h"
#include "runtime/signals.h"
#include "runtime/slots.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

/* From ORDER_PREPARE to ORDER_FINISH. It holds the locks. */
static struct {
	uint32_t pid; /* 0 if there is none; a forked child has its parent's */
	struct edits edits;
	uint64_t start;
	bool is_made;
} change;

static bool is_any(const struct module *module)
{
	return module;
}

static bool is_not_loader(const struct module *module)
{
	return !loader_is(module);
}

/* The loader's hook then holds up any thread that would map or unmap a module. */
static bool lock_modules(bool waits)
{
	static const struct timespec moment = { .tv_nsec = 200L * 1000 };
	_Atomic uint32_t never = 0;

	for (;; SYS(SYS_futex, &never, FUTEX_WAIT_PRIVATE, 0, &moment)) {
		if (waits)
			lock_take(&process.modules_lock);
		else if (!lock_try(&process.modules_lock))
			return false;
		if (loader_is_at_rest())
			return true;
		lock_release(&process.modules_lock);
		if (!waits)
			return false;
	}
}

static void unlock(void)
{
	tracepoints_unlock();
	lock_release(&process.modules_lock);
}

/* The event also tells the recorder that tracing has come on, however idle the program is. */
static enum report note_made(void)
{
	change.is_made = true;
	if (pwire_desk_1.top.knows_modules) {
		signals_set_gates(true);
		writer_notice(NOTICE_PAUSE, 0);
	}
	return REPORT_DONE;
}

static enum report prepare(void)
{
	lock_modules(true);
	change.pid = SYS(SYS_getpid);
	change.start = clock_exact();
	change.is_made = false;
	if (!loader_replan())
		return REPORT_NO_MEMORY;
	tracepoints_lock(true);
	if (!edits_open(&change.edits, EDITS_SWITCH, is_any))
		return REPORT_NO_MEMORY;
	if (change.edits.needs_hold)
		return REPORT_NEEDS_HOLD;
	edits_run_live(&change.edits);
	return note_made();
}

static enum report commit(void)
{
	tracepoints_before_move();
	edits_run_held(&change.edits, &bulletin->holding);
	tracepoints_after_move();
	return note_made();
}

bool resync_is_under_way(void)
{
	return change.pid == SYS(SYS_getpid);
}

static enum report finish(void)
{
	if (!resync_is_under_way())
		return REPORT_DONE;
	edits_close(&change.edits);
	if (change.is_made && pwire_desk_1.top.knows_modules && session_is_live()) {
		if (bulletin->aggregates)
			slots_retag();
		tracepoints_offer();
		atomic_fetch_add(&shared->patch_ticks, clock_exact() - change.start);
	}
	change.pid = 0;
	unlock();
	return REPORT_DONE;
}

enum report resync_obey(enum order order)
{
	switch (order) {
	case ORDER_PREPARE:
		finish();
		return prepare();
	case ORDER_SURVEY:
		return edits_survey(&change.edits) ? REPORT_DONE : REPORT_AGAIN;
	case ORDER_COMMIT:
		return commit();
	default:
		return finish();
	}
}

static bool restore_some(bool (*includes)(const struct module *), bool are_threads_held)
{
	struct edits edits;
	bool is_whole = edits_open(&edits, EDITS_RESTORE, includes) &&
	                (are_threads_held ? edits_run_held(&edits, NULL) : edits_run_live(&edits));

	edits_close(&edits);
	if (are_threads_held)
		tracepoints_after_move();
	FOR_PLANNED_MODULES(module)
		if (is_whole && includes(module))
			module->has_traces = false;
	return is_whole;
}

enum report resync_restore(bool are_threads_held)
{
	bool is_watched = pwire_desk_1.top.knows_modules;

	if (!lock_modules(!are_threads_held))
		return REPORT_AGAIN;
	if (is_watched && !tracepoints_lock(!are_threads_held)) {
		unlock();
		return REPORT_AGAIN;
	}
	if (are_threads_held)
		loader_prune();
	if (is_watched)
		tracepoints_withdraw();
	loader_retire_all();

	/* The loader's hook goes last: until then it keeps the other modules where they are. */
	bool is_whole = restore_some(is_not_loader, are_threads_held);

	tracepoints_unlock();
	is_whole &= restore_some(loader_is, are_threads_held);
	signals_set_gates(false);
	session_leave();
	pwire_desk_1.top.has_patches = !is_whole;
	unlock();
	return is_whole ? REPORT_DONE : REPORT_AGAIN;
}
