#include "base/lock.h"
#include "trace/kept.h"

static void clear_process(void *process)
{
	g_free(((struct kept_process *)process)->path);
}

static void release_process(void *process)
{
	g_atomic_rc_box_release_full(process, clear_process);
}

static void clear_thread(void *data)
{
	struct kept_thread *thread = data;

	release_process(thread->process);
	g_free(thread->name);
}

static void release_thread(void *thread)
{
	g_atomic_rc_box_release_full(thread, clear_thread);
}

static void clear_block(void *block)
{
	release_thread(((struct kept_block *)block)->thread);
}

static void release_block(void *block)
{
	g_atomic_rc_box_release_full(block, clear_block);
}

struct history *history_new(void)
{
	struct history *history = g_new(struct history, 1);

	*history = (struct history){
		.origin = history,
		.records = g_byte_array_new(),
		.blocks = g_sequence_new(release_block),
		.spared = g_sequence_new(release_block),
		.held = g_ptr_array_new_with_free_func(release_thread),
		.threads = g_hash_table_new_full(NULL, NULL, NULL, release_thread),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, release_process),
		.latest = g_hash_table_new(NULL, NULL),
	};
	return history;
}

void history_free(struct history *history)
{
	g_byte_array_unref(history->records);
	g_sequence_free(history->blocks);
	g_sequence_free(history->spared);
	g_ptr_array_unref(history->held);
	g_hash_table_unref(history->threads);
	g_hash_table_unref(history->processes);
	g_hash_table_unref(history->latest);
	g_free(history);
}

static void *find(GHashTable *table, uint64_t id)
{
	return g_hash_table_lookup(table, GSIZE_TO_POINTER(id));
}

static char *take_text(struct bytes *fields)
{
	struct bytes text = take_bytes(fields, take_varint(fields));

	return g_strndup((const char *)text.at, bytes_left(&text));
}

static void add_process(struct history *history, struct bytes fields)
{
	struct kept_process *process = g_atomic_rc_box_new0(struct kept_process);

	process->id = take_varint(&fields);
	process->pid = take_varint(&fields);
	process->parent_pid = take_varint(&fields);
	process->path = take_text(&fields);
	g_hash_table_insert(history->processes, GSIZE_TO_POINTER(process->id), process);
	g_hash_table_insert(history->latest, GSIZE_TO_POINTER(process->pid), process);
}

/* The news of an exit can come after the process was retired. */
static struct kept_process *last_with_pid(const struct history *history, uint64_t pid)
{
	struct kept_process *process = find(history->latest, pid);

	for (GSequenceIter *at = g_sequence_get_end_iter(history->blocks);
	     !process && !g_sequence_iter_is_begin(at);) {
		const struct kept_block *block = g_sequence_get(at = g_sequence_iter_prev(at));

		if (block->thread->process->pid == pid)
			process = block->thread->process;
	}
	return process;
}

static void add_exit(struct history *history, struct bytes fields)
{
	struct kept_process *process = last_with_pid(history, take_varint(&fields));

	if (!process)
		return;
	process->exit_serial = ++history->serials;
	process->wait_status = take_varint(&fields);
	process->exit_ns = take_varint(&fields);
}

static void add_sign_of_life(struct history *history, struct bytes fields)
{
	struct kept_process *process = find(history->processes, take_varint(&fields));

	if (process)
		process->alive_ns = take_varint(&fields);
}

static void add_thread(struct history *history, struct bytes fields)
{
	struct kept_thread *thread = g_atomic_rc_box_new0(struct kept_thread);

	thread->id = take_varint(&fields);

	struct kept_process *process = find(history->processes, take_varint(&fields));

	/* After lost events, a thread may turn up when its process was taken for ended. */
	thread->process = process ? g_atomic_rc_box_acquire(process)
	                          : g_atomic_rc_box_new0(struct kept_process);
	thread->tid = take_varint(&fields);
	thread->name = take_text(&fields);
	g_hash_table_insert(history->threads, GSIZE_TO_POINTER(thread->id), thread);
}

static void rename_thread(struct history *history, struct bytes fields)
{
	struct kept_thread *thread = find(history->threads, take_varint(&fields));

	g_free(thread->name);
	thread->name = take_text(&fields);
}

void history_add_record(struct history *history, enum record_type type, struct bytes body)
{
	LOCKED(&history->origin->lock);

	if (type == RECORD_PROCESS)
		add_process(history, body);
	else if (type == RECORD_EXIT)
		add_exit(history, body);
	else if (type == RECORD_ALIVE)
		add_sign_of_life(history, body);
	else if (type == RECORD_THREAD)
		add_thread(history, body);
	else if (type == RECORD_THREAD_NAME)
		rename_thread(history, body);
	else
		append_record(history->origin->records, type, body);
}

void history_retire(struct history *history, enum record_type type, uint32_t id)
{
	LOCKED(&history->origin->lock);
	const struct kept_process *process =
		type == RECORD_PROCESS ? find(history->processes, id) : NULL;

	if (process && find(history->latest, process->pid) == process)
		g_hash_table_remove(history->latest, GSIZE_TO_POINTER(process->pid));
	g_hash_table_remove(type == RECORD_PROCESS ? history->processes : history->threads,
	                    GSIZE_TO_POINTER(id));
}

void history_add_block(struct history *history, struct block_header header,
                       const struct bytes columns[COLUMN_COUNT], struct block_counts counts)
{
	size_t size = 0;

	for (int id = 0; id < COLUMN_COUNT; id++)
		size += bytes_left(&columns[id]);

	struct kept_block *block = g_atomic_rc_box_alloc(sizeof(*block) + size);
	uint8_t *pen = block->data;

	*block = (struct kept_block){ .header = header, .counts = counts };
	for (int id = 0; id < COLUMN_COUNT; id++)
		if ((block->sizes[id] = bytes_left(&columns[id])))
			pen = mempcpy(pen, columns[id].at, block->sizes[id]);

	LOCKED(&history->origin->lock);
	block->thread = g_atomic_rc_box_acquire(find(history->threads, header.thread));
	block->serial = ++history->serials;
	history->extent.bytes += kept_block_cost(block);
	g_sequence_insert_sorted(history->blocks, block, kept_block_order, NULL);
}

struct history_extent history_extent(struct history *history)
{
	LOCKED(&history->origin->lock);

	return history->extent;
}

static void share_block(void *block, void *blocks)
{
	g_sequence_insert_sorted(blocks, g_atomic_rc_box_acquire(block), kept_block_order, NULL);
}

static void share_thread(void *id, void *thread, void *threads)
{
	g_hash_table_insert(threads, id, g_atomic_rc_box_acquire(thread));
}

struct history *history_copy(struct history *history)
{
	LOCKED(&history->origin->lock);
	struct history *copy = history_new();

	copy->origin = history;
	copy->serials = copy->copied_serials = history->serials;
	copy->extent = history->extent;
	copy->start_ns = history_end_holds(history);
	g_sequence_foreach(history->spared, share_block, copy->blocks);
	g_sequence_foreach(history->blocks, share_block, copy->blocks);
	g_hash_table_foreach(history->threads, share_thread, copy->threads);
	return copy;
}

uint64_t history_start_ns(const struct history *copy)
{
	return copy->start_ns;
}
