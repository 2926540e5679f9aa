/*
 * The function that the recorder makes a thread call, wherever that thread was stopped. So it is
 * as careful as a signal handler.
 */
#include "runtime/control/resync.h"
#include "runtime/control/thread.h"
#include "runtime/control/transfer.h"
#include "runtime/modules.h"
#include "runtime/peek.h"
#include "runtime/process.h"
#include "runtime/session.h"
#include "runtime/start.h"
#include "runtime/sys.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the loader's and the linker's */
extern void *__libc_stack_end;
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

static bool has_recorder(void)
{
	return pwire_desk_1.top.is_in_session && bulletin_is_live(bulletin);
}

static enum report join(const struct errand *errand)
{
	if (has_recorder())
		return REPORT_IN_SESSION;
	if (pwire_desk_1.top.is_in_session || pwire_desk_1.top.has_patches ||
	    control_thread_runs() || process.control_lock)
		return REPORT_AGAIN;
	if (!start_process(__libc_stack_end))
		return REPORT_NO_RSEQ;
	peek_is_forbidden = !errand->may_peek;
	process_assume_namespace(errand->pid_namespace);
	if (!session_join(errand->session, errand->is_calm))
		return REPORT_NO_FILES;
	return control_thread_start(errand);
}

static bool is_calm(void)
{
	for (uint32_t i = 0; i < pwire_desk_1.top.place_count; i++) {
		uintptr_t address = pwire_desk_1.places[i].address;

		if ((address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end &&
		     !transfer_holds(address)) ||
		    module_with_stub_at(address))
			return false;
	}
	return true;
}

static enum report run_errand(const struct errand *errand)
{
	/* After vfork(): the memory is the parent's to deal with. */
	if (process.pid && process.pid != SYS(SYS_getpid))
		return REPORT_GUEST;
	if (errand->kind == ERRAND_JOIN)
		return join(errand);
	if (errand->kind == ERRAND_START)
		return session_is_live() && pwire_desk_1.top.knows_modules
		               ? control_thread_start(errand)
		               : REPORT_NO_FILES;
	if (has_recorder())
		return REPORT_IN_SESSION;
	pwire_desk_1.top.is_calm = !pwire_desk_1.top.has_patches && is_calm();
	return pwire_desk_1.top.has_patches || pwire_desk_1.top.is_in_session ? resync_restore(true)
	                                                                      : REPORT_DONE;
}

__attribute__((visibility("default"))) void pwire_enter_1(const struct errand *errand);

void pwire_enter_1(const struct errand *errand)
{
	pwire_desk_1.top.errand_report = run_errand(errand);
}
