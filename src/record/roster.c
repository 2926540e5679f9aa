#include "record/roster.h"

#include <sys/wait.h>

#include "base/lock.h"

struct process_exit {
	uint64_t time;
	int status;
	bool is_awaited; /* by a stream; only for write_late_exits() */
};

static void image_free(void *data)
{
	struct image *image = data;

	parking_clear(&image->parking);
	g_ptr_array_unref(image->streams);
	g_free(image);
}

static guint hash_process(const void *image)
{
	return ((const struct image *)image)->leader.pid;
}

static gboolean is_same_process(const void *left, const void *right)
{
	const struct image *a = left, *b = right;

	return a->leader.pid == b->leader.pid && a->leader.pid_namespace == b->leader.pid_namespace;
}

void roster_init(struct roster *roster, struct recording *recording)
{
	*roster = (struct roster){
		.recording = recording,
		.deadline = UINT64_MAX,
		.streams = g_ptr_array_new_with_free_func(g_free),
		.images = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, image_free),
		.current = g_hash_table_new(hash_process, is_same_process),
		.exits = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
}

static struct image *image_of(struct roster *roster, uint64_t number, struct thread_identity thread)
{
	struct image *image = g_hash_table_lookup(roster->images, &number);

	if (image)
		return image;
	image = g_new(struct image, 1);
	*image = (struct image){ .number = number, .leader = thread, .streams = g_ptr_array_new() };
	parking_init(&image->parking);
	g_hash_table_insert(roster->images, &image->number, image);

	/* After an exec the pid lives on, so only the newer image shows that the older is gone. */
	struct image *rival = g_hash_table_lookup(roster->current, image);
	if (rival)
		(rival->number < number ? rival : image)->is_replaced = true;
	if (!image->is_replaced)
		g_hash_table_add(roster->current, image);
	return image;
}

static void adopt(struct roster *roster, struct lane *lane)
{
	g_autofree struct stream *stream = g_new(struct stream, 1);
	struct thread_identity thread = *(const volatile struct thread_identity *)&lane->thread;

	*stream = (struct stream){ .recording = roster->recording, .lane = lane };
	if (thread.pid > PID_LIMIT || thread.tid > PID_LIMIT)
		roster->recording->scribbled = true;
	if (roster->recording->scribbled || !stream_open(stream))
		return;
	stream->is_dead = !task_find(thread, &stream->task);
	stream->image = image_of(roster, lane->image, thread);
	g_ptr_array_add(stream->image->streams, stream);
	g_ptr_array_add(roster->streams, g_steal_pointer(&stream));
}

size_t roster_adopt(struct roster *roster)
{
	struct shared *shared = roster->recording->memory.shared;
	uint32_t count = shared->lane_count;
	size_t before = roster->streams->len;

	if (count > MAX_LANES || shared->canary != SHARED_CANARY)
		roster->recording->scribbled = true;
	for (uint32_t i = 0; i < count && !roster->recording->scribbled; i++) {
		uint64_t bit = UINT64_C(1) << i % 64;

		/* Acquire (A), pairs with the release in runtime/pool.c. */
		if (roster->adopted_lanes[i / 64] & bit ||
		    !atomic_load_explicit(&shared->lanes[i].ready, memory_order_acquire))
			continue;
		roster->adopted_lanes[i / 64] |= bit;
		adopt(roster, &shared->lanes[i]);
	}
	return roster->streams->len - before;
}

static void write_name(struct stream *stream, const char *name)
{
	if (!name || strncmp(name, stream->name, sizeof(stream->name) - 1) == 0)
		return;
	g_strlcpy(stream->name, name, sizeof(stream->name));
	trace_write_record(stream->recording->writer, RECORD_THREAD_NAME, "us",
	                   (uint64_t)stream->pairing.scribe.thread, stream->name);
}

/* Another thread may have named it, which only the kernel knows. */
static void ask_for_name(struct stream *stream)
{
	g_autofree char *name = task_name(stream->task);

	stream->is_named = true;
	write_name(stream, name);
}

static void take_own_name(struct stream *stream)
{
	size_t size = sizeof(stream->lane->name);

	if (!stream->is_started || memcmp(stream->own_name, stream->lane->name, size) == 0)
		return;
	write_name(stream, memcpy(stream->own_name, stream->lane->name, size));
}

/* An attached process is a zombie until a parent reaps it that we know nothing of. */
static bool has_exited(struct roster *roster, struct task task)
{
	LOCKED(&roster->exits_lock);

	return g_hash_table_contains(roster->exits, GINT_TO_POINTER(task.pid)) && !task_runs(task);
}

void roster_check(struct roster *roster)
{
	for (size_t i = 0; i < roster->streams->len; i++) {
		struct stream *stream = roster->streams->pdata[i];

		take_own_name(stream);
		if (stream->image->is_replaced || !task_exists(stream->task) ||
		    has_exited(roster, stream->task))
			stream->is_dead = true;
		/* Threads are named early on. A leader's name changes at exec, before we hear of
		 * it. */
		else if (stream->is_started && stream->task.tid != stream->task.pid &&
		         !stream->is_named)
			ask_for_name(stream);
	}
}

void roster_tell_exit(struct roster *roster, pid_t pid, int status)
{
	struct process_exit told = { recording_now(roster->recording), status, false };

	LOCKED(&roster->exits_lock);
	g_hash_table_insert(roster->exits, GINT_TO_POINTER(pid), g_memdup2(&told, sizeof(told)));
}

static void write_told_exit(struct recording *recording, pid_t pid, const struct process_exit *told)
{
	trace_write_record(recording->writer, RECORD_EXIT, "uuu", (uint64_t)pid,
	                   (uint64_t)told->status, timebase_ns(&recording->timebase, told->time));
}

/* Its record goes out after all of the process's events, so the process is defined by then. */
static void write_exit(struct roster *roster, const struct image *image, pid_t pid)
{
	LOCKED(&roster->exits_lock);
	struct process_exit *told = g_hash_table_lookup(roster->exits, GINT_TO_POINTER(pid));
	uint64_t end = MAX(image->end_time, image->last_time);

	/* The news comes when the process is reaped, which can be long after its end. */
	if (told && WIFSIGNALED(told->status))
		told->time = MIN(told->time, end);
	if (told && told->time <= roster->deadline && image->id)
		write_told_exit(roster->recording, pid, told);
	else if (image->id)
		trace_write_record(roster->recording->writer, RECORD_ALIVE, "uu",
		                   (uint64_t)image->id - 1,
		                   timebase_ns(&roster->recording->timebase,
		                               end == UINT64_MAX ? image->last_time
		                                                 : MIN(end, roster->deadline)));
	g_hash_table_remove(roster->exits, GINT_TO_POINTER(pid));
}

/*
 * The news of an exit can come after the process was found dead, or of one that was never traced.
 */
static void write_late_exits(struct roster *roster, uint64_t before)
{
	LOCKED(&roster->exits_lock);
	GHashTableIter exits;
	void *pid, *told;

	for (size_t i = 0; g_hash_table_size(roster->exits) && i < roster->streams->len; i++) {
		const struct stream *stream = roster->streams->pdata[i];
		struct process_exit *awaited =
			g_hash_table_lookup(roster->exits, GINT_TO_POINTER(stream->task.pid));

		if (awaited)
			awaited->is_awaited = true;
	}
	g_hash_table_iter_init(&exits, roster->exits);
	while (g_hash_table_iter_next(&exits, &pid, &told)) {
		struct process_exit *ending = told;

		if (!ending->is_awaited && ending->time <= before) {
			if (ending->time <= roster->deadline)
				write_told_exit(roster->recording, GPOINTER_TO_INT(pid), ending);
			g_hash_table_iter_remove(&exits);
		} else {
			ending->is_awaited = false;
		}
	}
}

/* A thread that died with calls open was ended by its process, unless that lives on. */
static uint64_t time_of_death(struct roster *roster, const struct stream *stream)
{
	LOCKED(&roster->exits_lock);
	const struct image *image = stream->image;
	pid_t pid = stream->task.pid;

	if (image->is_replaced)
		return image->last_time;

	const struct process_exit *told = g_hash_table_lookup(roster->exits, GINT_TO_POINTER(pid));

	if (!told && task_exists((struct task){ pid, pid }))
		return 0;
	return MAX(image->last_time, told ? MIN(told->time, roster->deadline) : 0);
}

/* Only the heap's figures need it, and only if the process did not tell of its end itself. */
static uint64_t end_by_kernel(const struct stream *stream)
{
	struct thread_waits *waits = stream->pairing.scribe.waits;

	if (!stream->recording->has_heap || !waits || stream->pairing.has_said_exit)
		return UINT64_MAX;
	return thread_waits_end(waits);
}

static void remove_stream(struct roster *roster, size_t at, uint64_t time)
{
	struct stream *stream = roster->streams->pdata[at];
	struct image *image = stream->image;
	size_t lane = stream->lane - roster->recording->memory.shared->lanes;

	take_own_name(stream);
	image->end_time = MAX(image->end_time, end_by_kernel(stream));
	stream_close(stream, time);
	roster->adopted_lanes[lane / 64] &= ~(UINT64_C(1) << lane % 64);
	g_ptr_array_remove_fast(image->streams, stream);
	if (image->streams->len == 0) {
		if (!image->is_replaced) {
			write_exit(roster, image, stream->task.pid);
			g_hash_table_remove(roster->current, image);
		}
		if (image->id && !image->is_joined)
			trace_writer_retire(roster->recording->writer, RECORD_PROCESS,
			                    image->id - 1);
		g_hash_table_remove(roster->images, &image->number);
	}
	g_ptr_array_remove_index_fast(roster->streams, at);
}

static void note_last_times(struct roster *roster)
{
	for (size_t i = 0; i < roster->streams->len; i++) {
		struct stream *stream = roster->streams->pdata[i];

		stream->image->last_time = MAX(stream->image->last_time, stream->pairing.time);
	}
}

void roster_bury(struct roster *roster, uint64_t adopted)
{
	const struct memory *memory = &roster->recording->memory;
	struct event unread;

	note_last_times(roster);
	for (size_t i = roster->streams->len; i-- > 0;) {
		struct stream *stream = roster->streams->pdata[i];

		if (stream->is_dead && !stream_peek(stream, &unread) && !stream->lane->request &&
		    memory->lane_in_request != stream->lane - memory->shared->lanes + 1)
			remove_stream(roster, i, time_of_death(roster, stream));
	}
	write_late_exits(roster, adopted);
}

bool roster_has_running(const struct roster *roster)
{
	for (size_t i = 0; i < roster->streams->len; i++) {
		const struct stream *stream = roster->streams->pdata[i];

		if (!stream->is_dead && task_runs(stream->task))
			return true;
	}
	return false;
}

void roster_finish(struct roster *roster, uint64_t time)
{
	note_last_times(roster);
	for (size_t i = roster->streams->len; i-- > 0;) {
		struct stream *stream = roster->streams->pdata[i];

		remove_stream(roster, i,
		              stream->is_dead ? MIN(time, time_of_death(roster, stream)) : time);
	}
	write_late_exits(roster, UINT64_MAX);
}

void roster_clear(struct roster *roster)
{
	g_ptr_array_unref(roster->streams);
	g_hash_table_unref(roster->current);
	g_hash_table_unref(roster->images);
	g_hash_table_unref(roster->exits);
}
