#include "record/census.h"

#include "base/lock.h"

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

void census_init(struct census *census, struct recording *recording)
{
	*census = (struct census){
		.recording = recording,
		.streams = g_ptr_array_new_with_free_func(g_free),
		.images = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, image_free),
		.current = g_hash_table_new(hash_process, is_same_process),
		.exit_times = g_hash_table_new(NULL, NULL),
	};
}

static struct image *image_of(struct census *census, uint64_t number, struct thread_identity thread)
{
	struct image *image = g_hash_table_lookup(census->images, &number);

	if (image)
		return image;
	image = g_new(struct image, 1);
	*image = (struct image){ .number = number, .leader = thread, .streams = g_ptr_array_new() };
	parking_init(&image->parking);
	g_hash_table_insert(census->images, &image->number, image);

	/* After an exec the pid lives on, so only the newer image shows that the older is gone. */
	struct image *rival = g_hash_table_lookup(census->current, image);
	if (rival)
		(rival->number < number ? rival : image)->is_replaced = true;
	if (!image->is_replaced)
		g_hash_table_add(census->current, image);
	return image;
}

static void adopt(struct census *census, struct lane *lane)
{
	g_autofree struct stream *stream = g_new(struct stream, 1);
	struct thread_identity thread = *(const volatile struct thread_identity *)&lane->thread;

	*stream = (struct stream){ .recording = census->recording, .lane = lane };
	if (!stream_open(stream))
		return;
	stream->is_dead = !task_find(thread, &stream->task);
	stream->image = image_of(census, lane->image, thread);
	g_ptr_array_add(stream->image->streams, stream);
	g_ptr_array_add(census->streams, g_steal_pointer(&stream));
}

size_t census_adopt(struct census *census)
{
	struct shared *shared = census->recording->memory.shared;
	uint32_t count = shared->lane_count;
	size_t before = census->streams->len;

	if (count > MAX_LANES || shared->canary != SHARED_CANARY)
		census->recording->scribbled = true;
	for (uint32_t i = 0; i < count && !census->recording->scribbled; i++) {
		uint64_t bit = UINT64_C(1) << i % 64;

		/* Acquire (A), pairs with the release in runtime/pool.c. */
		if (census->adopted_lanes[i / 64] & bit ||
		    !atomic_load_explicit(&shared->lanes[i].ready, memory_order_acquire))
			continue;
		census->adopted_lanes[i / 64] |= bit;
		adopt(census, &shared->lanes[i]);
	}
	return census->streams->len - before;
}

static void update_name(struct stream *stream)
{
	g_autofree char *name = task_name(stream->task);

	stream->is_named = true;
	if (!name || strncmp(name, stream->name, sizeof(stream->name) - 1) == 0)
		return;
	g_strlcpy(stream->name, name, sizeof(stream->name));
	trace_write_record(stream->recording->writer, RECORD_THREAD_NAME, "us",
	                   (uint64_t)stream->pairing.scribe.thread, stream->name);
}

void census_check(struct census *census)
{
	for (size_t i = 0; i < census->streams->len; i++) {
		struct stream *stream = census->streams->pdata[i];

		if (stream->image->is_replaced || !task_exists(stream->task))
			stream->is_dead = true;
		/* Threads are named early on. A leader's name changes at exec, before we hear of
		 * it. */
		else if (stream->is_started && stream->task.tid != stream->task.pid &&
		         !stream->is_named)
			update_name(stream);
	}
}

void census_tell_exit(struct census *census, pid_t pid, uint64_t time)
{
	LOCKED(&census->exits_lock);

	g_hash_table_insert(census->exit_times, GINT_TO_POINTER(pid), GSIZE_TO_POINTER(time));
}

/* A thread that died with calls open was ended by its process, unless that lives on. */
static uint64_t time_of_death(struct census *census, const struct stream *stream)
{
	LOCKED(&census->exits_lock);
	const struct image *image = stream->image;
	pid_t pid = stream->task.pid;

	if (image->is_replaced)
		return image->last_time;
	if (task_exists((struct task){ pid, pid }))
		return 0;
	return MAX(image->last_time,
	           GPOINTER_TO_SIZE(g_hash_table_lookup(census->exit_times, GINT_TO_POINTER(pid))));
}

static void remove_stream(struct census *census, size_t at, uint64_t time)
{
	struct stream *stream = census->streams->pdata[at];
	struct image *image = stream->image;
	size_t lane = stream->lane - census->recording->memory.shared->lanes;

	stream_close(stream, time);
	census->adopted_lanes[lane / 64] &= ~(UINT64_C(1) << lane % 64);
	g_ptr_array_remove_fast(image->streams, stream);
	if (image->streams->len == 0) {
		if (!image->is_replaced) {
			LOCKED(&census->exits_lock);

			g_hash_table_remove(census->exit_times, GINT_TO_POINTER(stream->task.pid));
			g_hash_table_remove(census->current, image);
		}
		g_hash_table_remove(census->images, &image->number);
	}
	g_ptr_array_remove_index_fast(census->streams, at);
}

static void note_last_times(struct census *census)
{
	for (size_t i = 0; i < census->streams->len; i++) {
		struct stream *stream = census->streams->pdata[i];

		stream->image->last_time = MAX(stream->image->last_time, stream->pairing.time);
	}
}

void census_bury(struct census *census)
{
	const struct memory *memory = &census->recording->memory;
	struct event unread;

	note_last_times(census);
	for (size_t i = census->streams->len; i-- > 0;) {
		struct stream *stream = census->streams->pdata[i];

		if (stream->is_dead && !stream_peek(stream, &unread) && !stream->lane->request &&
		    memory->lane_in_request != stream->lane - memory->shared->lanes + 1)
			remove_stream(census, i, time_of_death(census, stream));
	}
}

bool census_has_running(const struct census *census)
{
	for (size_t i = 0; i < census->streams->len; i++) {
		const struct stream *stream = census->streams->pdata[i];

		if (!stream->is_dead && task_runs(stream->task))
			return true;
	}
	return false;
}

void census_finish(struct census *census, uint64_t time)
{
	note_last_times(census);
	for (size_t i = census->streams->len; i-- > 0;) {
		struct stream *stream = census->streams->pdata[i];

		remove_stream(census, i,
		              stream->is_dead ? MIN(time, time_of_death(census, stream)) : time);
	}
}

void census_clear(struct census *census)
{
	g_ptr_array_unref(census->streams);
	g_hash_table_unref(census->current);
	g_hash_table_unref(census->images);
	g_hash_table_unref(census->exit_times);
}
