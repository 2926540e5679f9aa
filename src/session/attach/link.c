#include "session/attach/link.h"

#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "binary/dynamic.h"
#include "plan/special.h"
#include "session/timebase.h"

#define PATIENCE_NS UINT64_C(5000000000)
/* An early Ctrl-C lets an attach finish, unless that takes longer than this. */
#define CANCEL_GRACE_NS UINT64_C(2000000000)

enum {
	RETRY_US = 500,
	CHECK_NS = 2 * 1000 * 1000,
	/* Holds that may find a thread in the way. After half, only frames that look alive count.
	 */
	MAX_HOLDS = 40,
};

bool runtime_file_read(struct runtime_file *file, const char *path, GError **error)
{
	AUTO(image) image = image_open(path, path, IMAGE_MAPPED, error);

	if (!image)
		return false;

	struct dynamic dynamic = dynamic_of(image);
	struct dynamic_symbol entry, desk, transfer;

	if (!dynamic_lookup(&dynamic, ENTRY_SYMBOL, &entry) ||
	    !dynamic_lookup(&dynamic, DESK_SYMBOL, &desk) ||
	    !dynamic_lookup(&dynamic, TRANSFER_SYMBOL, &transfer) ||
	    !image_read(image, image->start, file->head, sizeof(file->head)))
		return fail(error, ERROR_FAILED,
		            "%s belongs to another version; build or install probewire again",
		            path);
	file->entry = entry.address - image->start;
	file->transfer = transfer.address - image->start;
	file->desk = desk.address - image->start;
	return true;
}

bool link_open(struct link *link, struct tracee *tracee, const struct runtime_file *file,
               GError **error)
{
	const struct mapping *runtime = tracee_find_file(tracee, RUNTIME_LIBRARY_NAME);
	uint8_t head[sizeof(file->head)];

	if (!runtime || !tracee_read(tracee, runtime->start, head, sizeof(head)) ||
	    memcmp(head, file->head, sizeof(head)) != 0)
		return fail(
			error, ERROR_FAILED,
			"%s was traced by another build of probewire, whose runtime it keeps; use "
			"that build, or restart the program",
			tracee->title);
	tracee->transfer = runtime->start + file->transfer;
	*link = (struct link){ tracee, runtime->start + file->entry, runtime->start + file->desk,
		               .cancel = -1, .opened_ns = monotonic_ns() };
	return link_refresh(link, error) && call_prepare(tracee, error);
}

bool link_refresh(struct link *link, GError **error)
{
	return tracee_read(link->tracee, link->desk, &link->top, sizeof(link->top)) ||
	       fail(error, ERROR_FAILED, "%s has ended, or runs another program",
	            link->tracee->title);
}

pid_t link_control_thread(const struct link *link)
{
	pid_t pid = link->tracee->task.pid, tid = link->top.control_tid;

	if (!tid || task_status((struct task){ pid, tid }, "NSpid") == tid)
		return tid;
	return task_by_inner_id(pid, tid);
}

static bool is_cancelled(const struct link *link, GError **error)
{
	return monotonic_ns() > link->opened_ns + CANCEL_GRACE_NS &&
	       poll(&(struct pollfd){ link->cancel, POLLIN, 0 }, 1, 0) == 1 &&
	       !fail(error, ERROR_FAILED, "interrupted before %s was traced", link->tracee->title);
}

/* Waits a moment before another try, unless time is up. */
static bool may_retry(struct link *link, uint64_t deadline_ns, GError **error)
{
	g_usleep(RETRY_US);
	if (monotonic_ns() > deadline_ns)
		return tracee_check_running(link->tracee, link->tracee->task.tid, error) &&
		       fail(error, ERROR_FAILED,
		            "the threads of %s never came to a place where they could be "
		            "interrupted",
		            link->tracee->title);
	return !is_cancelled(link, error) && tracee_refresh(link->tracee, error);
}

/* Sets `*was_made` if any of the held threads could make the call. */
static bool call_entry(struct link *link, const struct hold *hold, struct call *call,
                       bool *was_made, GError **error)
{
	call->function = link->entry;
	call->size = sizeof(struct errand);
	for (size_t i = 0; i < hold->threads->len; i++) {
		*was_made = call_is_possible(link->tracee, hold_thread(hold, i));
		if (*was_made)
			return call_make(link->tracee, hold_thread(hold, i), call, error) &&
			       link_refresh(link, error);
	}
	return true;
}

bool link_run_errand(struct link *link, struct call *call, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
	bool was_made;

	do {
		was_made = false;

		g_autoptr(GArray) tids = tasks_in(link->tracee->task.pid);

		for (const pid_t *tid = (const pid_t *)tids->data; *tid && !was_made; tid++) {
			AUTO_HOLD hold = hold_new(link->tracee);

			if (!hold_one(&hold, *tid, error) ||
			    !call_entry(link, &hold, call, &was_made, error))
				return false;
		}
		was_made &= link->top.errand_report != REPORT_AGAIN;
	} while (!was_made && may_retry(link, deadline_ns, error));
	return was_made;
}

#define PUT_ON_DESK(link, field, value)                                                            \
	tracee_write((link)->tracee, (link)->desk + offsetof(struct desk, field), &(value),        \
	             sizeof(value))

static bool put_places(const struct link *link, const GArray *places, GError **error)
{
	return (places->len <= MAX_HELD_PLACES && PUT_ON_DESK(link, top.place_count, places->len) &&
	        tracee_write(link->tracee, link->desk + offsetof(struct desk, places), places->data,
	                     places->len * sizeof(struct held_place))) ||
	       fail(error, ERROR_FAILED, "%s has ended, or has too many threads",
	            link->tracee->title);
}

/* Plans may take any time, so patience runs out only while neither side works on the order. */
static bool is_idle(const struct link *link, const struct memory *memory)
{
	struct task task = { link->tracee->task.pid, link_control_thread(link) };

	return !memory->lane_in_request && (!task.tid || task_is_blocked(task));
}

static bool is_answering(const struct link *link, uint64_t idle_ns, GError **error)
{
	/* Not at once: an exit or an exec also ends the control thread, before the memory goes. */
	if (idle_ns > PATIENCE_NS && !link->top.control_tid && !link->top.is_aside)
		return fail(
			error, ERROR_FAILED,
			"the runtime in %s has given up: it lacks memory, or a sandbox forbids it",
			link->tracee->title);
	if (idle_ns > PATIENCE_NS)
		return fail(error, ERROR_FAILED,
		            "%s does not answer; if a debugger has stopped it, let it go on",
		            link->tracee->title);
	/* In a hold, only the control thread shows that a signal has stopped the process. */
	return tracee_check_running(link->tracee,
	                            link_control_thread(link) ?: link->tracee->task.tid, error) &&
	       !is_cancelled(link, error);
}

/* It takes the place of one that has not been begun. Returns its ticket. */
static uint8_t post_order(const struct link *link, struct memory *memory, uint8_t order)
{
	uint8_t ticket = link->top.ticket + 1;

	/* After 256 that went unanswered. */
	ticket += ticket == link->top.served;
	PUT_ON_DESK(link, top.order, order);
	PUT_ON_DESK(link, top.ticket, ticket);
	memory_wake_control_threads(memory);
	return ticket;
}

/* A wake-up can be lost, as the word that the thread waits on is the one that shows our death. */
static enum report give_order(struct link *link, struct memory *memory, uint8_t order,
                              GError **error)
{
	_Atomic uint32_t *bell = &memory->shared->report_bell;
	uint32_t rung = *bell;
	uint8_t ticket = post_order(link, memory, order);

	for (uint64_t idle_ns = 0;; memory_wake_control_threads(memory)) {
		uint64_t wait_ns = CHECK_NS + idle_ns / 32;

		bell_wait(bell, rung, wait_ns);
		rung = *bell;
		if (!link_refresh(link, error))
			return REPORT_NONE;
		/* The report was written before the ticket, but may have been read before it too.
		 */
		if (link->top.served == ticket)
			return link_refresh(link, error) ? link->top.report : REPORT_NONE;
		idle_ns += is_idle(link, memory) ? wait_ns : 0;
		if (!is_answering(link, idle_ns, error))
			return REPORT_NONE;
	}
}

static enum report commit_held(struct link *link, struct memory *memory, const struct hold *hold,
                               int attempt, GError **error)
{
	g_autoptr(GArray) places = hold_places(hold, attempt > MAX_HOLDS / 2);
	enum report report = put_places(link, places, error)
	                             ? give_order(link, memory, ORDER_SURVEY, error)
	                             : REPORT_NONE;

	if (report == REPORT_NONE || (report == REPORT_AGAIN && attempt < MAX_HOLDS))
		return report;
	if (!tracee_read(link->tracee, link->desk + offsetof(struct desk, places), places->data,
	                 places->len * sizeof(struct held_place)) ||
	    !hold_move(hold, places))
		return fail(error, ERROR_FAILED, "%s has ended", link->tracee->title);
	return give_order(link, memory, ORDER_COMMIT, error);
}

static enum report commit(struct link *link, struct memory *memory, GError **error)
{
	enum report report = REPORT_AGAIN;

	for (int attempt = 1; report == REPORT_AGAIN; attempt++) {
		g_usleep((attempt - 1) * RETRY_US);

		AUTO_HOLD hold = hold_new(link->tracee);

		if (!tracee_refresh(link->tracee, error) ||
		    !hold_all(&hold, link_control_thread(link), error))
			return REPORT_NONE;
		pthread_mutex_lock(&memory->bulletin->holding);
		report = commit_held(link, memory, &hold, attempt, error);
		pthread_mutex_unlock(&memory->bulletin->holding);
	}
	return report;
}

bool link_resync(struct link *link, struct memory *memory, GError **error)
{
	for (int round = 0; round < 2; round++) {
		enum report report = give_order(link, memory, ORDER_PREPARE, error);

		if (report == REPORT_NEEDS_HOLD)
			report = commit(link, memory, error);
		if (report == REPORT_NONE) {
			/* For when it goes on: until then it may hold the loader's lock. */
			post_order(link, memory, ORDER_FINISH);
			return false;
		}
		if (report != REPORT_DONE)
			fail(error, ERROR_FAILED, "%s has no memory left for the plans",
			     link->tracee->title);
		if (!give_order(link, memory, ORDER_FINISH, report == REPORT_DONE ? error : NULL) ||
		    report != REPORT_DONE)
			return false;
		if (link->top.knows_modules)
			break;
	}
	return true;
}

struct restoring {
	struct call call; /* first */
	const struct link *link;
};

static void show_life(struct call *call, pid_t tid, const struct __ptrace_syscall_info *syscall)
{
	const uint8_t yes = true;

	(void)tid;
	if (syscall->op == PTRACE_SYSCALL_INFO_ENTRY && syscall->entry.nr == SYS_getppid)
		PUT_ON_DESK(((struct restoring *)call)->link, top.is_held, yes);
}

static bool restore_held(struct link *link, int attempt, bool *was_made, GError **error)
{
	struct errand errand = { .kind = ERRAND_RESTORE };
	struct restoring restoring = { { .data = &errand, .watch = show_life }, link };
	AUTO_HOLD hold = hold_new(link->tracee);

	if (!hold_all(&hold, 0, error))
		return false;

	g_autoptr(GArray) places = hold_places(&hold, attempt > MAX_HOLDS / 2);

	return put_places(link, places, error) &&
	       call_entry(link, &hold, &restoring.call, was_made, error);
}

bool link_restore(struct link *link, bool settles, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;

	for (int attempt = 1;; attempt++) {
		bool was_made = false;

		if (!restore_held(link, attempt, &was_made, error))
			return false;
		if (was_made && link->top.errand_report != REPORT_AGAIN &&
		    (!settles || link->top.is_calm || attempt >= MAX_HOLDS))
			return true;
		g_usleep(MIN(attempt - 1, MAX_HOLDS) * RETRY_US);
		if (!may_retry(link, deadline_ns, error))
			return false;
	}
}
