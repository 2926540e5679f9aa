#include "record/flight/flight.h"

#include "base/lock.h"
#include "record/flight/snapshot.h"
#include "record/flight/status.h"
#include "record/round.h"

/* A command that waits for its snapshot. */
struct errand {
	bool is_done;
	char *name;
	GError *error;
};

struct flight {
	struct recording *recording;
	GThreadPool *saver;
	struct shelf shelf; /* these two are the saver's */
	uint64_t room;

	uint64_t due_ns; /* when the round began that a snapshot follows; or 0 */

	bool has_checked_triggers;
	_Atomic uint64_t longest_ns;

	GMutex lock;
	GCond changed;
	GArray *causes; /* that no snapshot has taken yet */
	uint64_t snapshots_for[CAUSE_KINDS];
	struct cause last_exit;
	bool last_exit_is_unsaved, is_saving, has_landed;
	struct errand *errand;
	struct flight_tally tally;
};

static void wake_drain(struct flight *flight)
{
	bell_ring(&flight->recording->memory.shared->drain_bell, 1);
}

static GArray *causes_new(void)
{
	return g_array_new(false, false, sizeof(struct cause));
}

static void save(void *data, void *owner)
{
	AUTO(flight_snapshot) snapshot = data;
	struct flight *flight = owner;
	g_autoptr(GError) error = NULL;
	g_autofree char *name =
		flight_snapshot_save(snapshot, &flight->shelf, &flight->room, &error);

	LOCKED(&flight->lock);
	flight->tally.saved += name != NULL;
	flight->tally.failed += name == NULL;
	if (causes_have(snapshot->causes, CAUSE_COMMAND) && flight->errand)
		*flight->errand =
			(struct errand){ true, g_steal_pointer(&name), g_steal_pointer(&error) };
	flight->is_saving = false;
	g_cond_broadcast(&flight->changed);
	if (flight->causes->len)
		wake_drain(flight);
}

struct flight *flight_open(struct recording *recording, int stream, GError **error)
{
	struct flight *flight = g_new(struct flight, 1);

	*flight = (struct flight){
		.recording = recording,
		.saver = g_thread_pool_new(save, flight, 1, false, NULL),
		.room = recording->options->max_size ?: UINT64_MAX,
		.causes = causes_new(),
	};
	if (shelf_open(&flight->shelf, recording->options->output, stream, error))
		return flight;
	flight_close(flight);
	return NULL;
}

void flight_close(struct flight *flight)
{
	g_thread_pool_free(flight->saver, false, true);
	shelf_close(&flight->shelf);
	g_array_unref(flight->causes);
	g_free(flight);
}

/* With the lock held. False if that kind of cause has had all its snapshots. */
static bool add_cause(struct flight *flight, const struct cause *cause)
{
	if (cause->kind != CAUSE_COMMAND &&
	    flight->snapshots_for[cause->kind] >= flight->recording->options->snapshots) {
		flight->tally.passed_over++;
		return false;
	}
	if (flight->causes->len == 0)
		wake_drain(flight);
	causes_add(flight->causes, cause);
	return true;
}

bool flight_hear(struct flight *flight, const struct cause *cause)
{
	LOCKED(&flight->lock);

	return add_cause(flight, cause);
}

void flight_hear_duration(struct flight *flight, uint64_t ns)
{
	uint64_t longest = atomic_load_explicit(&flight->longest_ns, memory_order_relaxed);

	while (ns > longest && !atomic_compare_exchange_weak(&flight->longest_ns, &longest, ns))
		continue;
}

void flight_hear_exit(struct flight *flight, pid_t pid, int wait_status)
{
	LOCKED(&flight->lock);

	flight->last_exit =
		(struct cause){ CAUSE_CRASH, monotonic_ns(), pid, .wait_status = wait_status };
	flight->last_exit_is_unsaved =
		is_crash(wait_status) && !add_cause(flight, &flight->last_exit);
}

static void hear_program(struct flight *flight)
{
	if (atomic_exchange(&flight->recording->memory.shared->wants_snapshot, 0) &&
	    !flight->recording->scribbled)
		add_cause(flight, &(struct cause){ CAUSE_PROGRAM, .ns = monotonic_ns() });
}

bool flight_begin_round(struct flight *flight)
{
	LOCKED(&flight->lock);

	hear_program(flight);
	flight->due_ns = flight->causes->len && !flight->is_saving ? monotonic_ns() : 0;
	return flight->due_ns;
}

/* What came after a cause must not push out what led up to it. */
static void trim(struct flight *flight)
{
	struct recording *recording = flight->recording;
	uint64_t moment_ns = UINT64_MAX;

	for (guint i = 0; i < flight->causes->len; i++)
		moment_ns = MIN(moment_ns, g_array_index(flight->causes, struct cause, i).ns);
	history_trim(recording->history, recording->options->flight_size, moment_ns,
	             (uint64_t)recording->memory.budget * CHUNK_SIZE);
}

/* A slow call has been read by now. What led up to any other has if it came before `due_ns`. */
static bool is_due(const struct cause *cause, uint64_t due_ns)
{
	return cause->kind == CAUSE_SLOW_CALL || cause->ns <= due_ns;
}

static GArray *take_causes(struct flight *flight, uint64_t due_ns)
{
	g_autoptr(GArray) all = g_steal_pointer(&flight->causes);
	const struct cause *causes = (const void *)all->data;
	GArray *due = causes_new();

	flight->causes = causes_new();
	for (guint i = 0; i < all->len; i++)
		if (is_due(&causes[i], due_ns))
			g_array_append_val(due, causes[i]);
	for (int kind = 0; kind < CAUSE_KINDS; kind++)
		flight->snapshots_for[kind] += causes_have(due, kind);
	/* The rest come anew, as this may have been the last snapshot for their kind. */
	for (guint i = 0; i < all->len; i++)
		if (!is_due(&causes[i], due_ns) && !add_cause(flight, &causes[i]))
			flight->last_exit_is_unsaved |= causes[i].ns == flight->last_exit.ns;
	flight->is_saving = true;
	return due;
}

static struct flight_snapshot *take_snapshot(struct flight *flight, struct rounds *rounds,
                                             uint64_t due_ns)
{
	uint64_t time = MIN(rounds_reach(rounds), recording_now(flight->recording));

	return flight_snapshot_take(&rounds->roster, time, take_causes(flight, due_ns));
}

void flight_end_round(struct flight *flight, struct rounds *rounds)
{
	if (!flight->has_checked_triggers && history_extent(flight->recording->history).bytes)
		flight->has_checked_triggers = flight_doubt_triggers(flight->recording);

	LOCKED(&flight->lock);

	hear_program(flight);
	trim(flight);
	if (flight->due_ns)
		g_thread_pool_push(flight->saver, take_snapshot(flight, rounds, flight->due_ns),
		                   NULL);
}

void flight_land(struct flight *flight)
{
	LOCKED(&flight->lock);

	flight->has_landed = true;
	g_cond_broadcast(&flight->changed);
}

static void wait_for_saver(struct flight *flight)
{
	while (flight->is_saving)
		g_cond_wait(&flight->changed, &flight->lock);
}

void flight_finish(struct flight *flight, struct rounds *rounds, enum end_reason reason)
{
	LOCKED(&flight->lock);

	wait_for_saver(flight);
	hear_program(flight);
	/* However often its children have crashed, the program's own end matters most. */
	if (flight->last_exit_is_unsaved) {
		causes_add(flight->causes, &flight->last_exit);
		flight->tally.passed_over--;
	}
	if (reason == END_SCRIBBLED)
		causes_add(flight->causes, &(struct cause){ CAUSE_SCRIBBLE, .ns = monotonic_ns() });
	if (flight->causes->len == 0)
		return;
	trim(flight);

	struct flight_snapshot *snapshot = take_snapshot(flight, rounds, UINT64_MAX);

	if (reason != END_KILLED)
		snapshot->reason = reason;
	g_thread_pool_push(flight->saver, snapshot, NULL);
	wait_for_saver(flight);
}

char *flight_save_now(struct flight *flight, GError **error)
{
	LOCKED(&flight->lock);
	struct errand errand = { 0 };

	flight->errand = &errand;
	if (!flight->has_landed)
		add_cause(flight, &(struct cause){ CAUSE_COMMAND, .ns = monotonic_ns() });
	while (!errand.is_done && (!flight->has_landed || flight->is_saving))
		g_cond_wait(&flight->changed, &flight->lock);
	flight->errand = NULL;
	if (!errand.is_done)
		refuse(error, ESRCH, "the tracing has ended");
	else if (errand.error)
		g_propagate_error(error, errand.error);
	return errand.name;
}

struct flight_tally flight_tally(struct flight *flight)
{
	LOCKED(&flight->lock);

	flight->tally.longest_ns = flight->longest_ns;
	return flight->tally;
}
