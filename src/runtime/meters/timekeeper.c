#include "runtime/meters/timekeeper.h"

#include <errno.h>

#include "runtime/control/thread.h"
#include "runtime/meters/meters.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

enum {
	MARKS_SIZE = MAX_METERS * sizeof(struct mark),
	/* Each new thread looks at this many others, so at most one in as many stays dead for long.
	 */
	INQUESTS = 8,
};

THREAD_LOCAL struct timekeeper timekeeper = { .generation = NO_GENERATION };
static THREAD_LOCAL uint32_t marks_generation = NO_GENERATION;

/* Who has which marks. Traced code runs after a thread's destructors, so only its death frees them.
 */
struct tenancies {
	_Atomic uint32_t count, next_inquest;
	struct tenancy {
		_Atomic uint32_t tid;
		struct mark *marks;
	} list[MAX_LANES];
};

static struct mark *inherit_marks(struct tenancies *all, struct thread_identity thread)
{
	uint32_t count = all->count < MAX_LANES ? all->count : MAX_LANES;

	for (uint32_t i = 0; i < INQUESTS && i < count; i++) {
		struct tenancy *tenancy = &all->list[all->next_inquest++ % count];
		uint32_t tid = tenancy->tid;

		if (tid && (tid == thread.tid || SYS(SYS_tgkill, thread.pid, tid, 0) == -ESRCH) &&
		    atomic_compare_exchange_strong(&tenancy->tid, &tid, thread.tid)) {
			SYS(SYS_madvise, tenancy->marks, MARKS_SIZE, MADV_DONTNEED);
			return tenancy->marks;
		}
	}
	return NULL;
}

static struct mark *take_marks(struct thread_identity thread)
{
	static void *_Atomic tenancies;
	struct tenancies *all = map_sparse_once(&tenancies, sizeof(*all), false);
	struct mark *marks = all ? inherit_marks(all, thread) : NULL;

	if (marks || !all)
		return marks;

	uint32_t index = all->count++;
	if (index >= MAX_LANES || !(marks = map_sparse(MARKS_SIZE, false)))
		return NULL;
	all->list[index].marks = marks;
	all->list[index].tid = thread.tid;
	return marks;
}

static void set_up(void)
{
	WITHOUT_SIGNALS();
	struct thread_identity thread = process_identify();

	if (marks_generation == process.generation)
		return;
	marks_generation = process.generation;
	timekeeper = (struct timekeeper){
		.generation = NO_GENERATION,
		.cpus = bulletin->terms.cpu_count,
		.marks = take_marks(thread),
	};
	session_count(MISHAP_NO_HISTOGRAM_MEMORY, !timekeeper.marks);
}

struct timekeeper *timekeeper_slowly(struct timekeeper *spare)
{
	if (session_is_quiet || session_is_over)
		return NULL;

	enum tenure tenure = writer_tenure();
	if (tenure == TENURE_GUEST) {
		*spare = (struct timekeeper){ 0 };
		return spare;
	}
	if (marks_generation != process.generation)
		set_up();
	if (tenure == TENURE_ALONE && timekeeper.marks && bulletin->clock == CLOCK_SOURCE_COUNTER)
		timekeeper.generation = marks_generation;
	return &timekeeper;
}

uint64_t count_start(const struct step *step, uint32_t cpus, uint64_t last_end)
{
	meter_add(step->meter, cpus, PAIR_STARTS, 0);
	return close_gap(step, cpus, last_end);
}

uint64_t close_gap(const struct step *step, uint32_t cpus, uint64_t last_end)
{
	if (!mutex_is_held(&bulletin->alive))
		control_thread_heal();
	if (last_end < bulletin->terms.on_since || !last_end)
		return clock_exact();

	uint64_t now = clock_exact(), gap = ticks_between(last_end, now);
	bool was_quick = meter_sample(step->gaps, cpus, ticks_to_ns(gap));

	return was_quick && gap < LONG_GAP_TICKS ? now : clock_exact();
}

void meters_lend_thread(void)
{
	timekeeper.generation = NO_GENERATION;
}
