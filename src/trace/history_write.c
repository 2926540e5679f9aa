/*
 * history_write.c: turns a history into a trace, whose threads, processes and blocks count from 0.
 */
#include "base/compare.h"
#include "trace/kept.h"

/* A thread or process as the trace knows it. */
struct alias {
	uint32_t id, blocks;
};

struct cast {
	GPtrArray *members;
	GHashTable *aliases; /* by member */
};

static void cast_init(struct cast *cast)
{
	*cast = (struct cast){ g_ptr_array_new(), g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

static void cast_clear(struct cast *cast)
{
	g_ptr_array_unref(cast->members);
	g_hash_table_unref(cast->aliases);
}

static struct alias *alias_of(const struct cast *cast, const void *member)
{
	return g_hash_table_lookup(cast->aliases, member);
}

static void cast_add(struct cast *cast, void *member)
{
	if (alias_of(cast, member))
		return;
	g_hash_table_insert(cast->aliases, member, g_new0(struct alias, 1));
	g_ptr_array_add(cast->members, member);
}

static int by_id(const void *left, const void *right)
{
	return compare_leading_u64(*(void *const *)left, *(void *const *)right);
}

/* In their old order, by which a reader tells an exec. */
static void cast_number(struct cast *cast)
{
	g_ptr_array_sort(cast->members, by_id);
	for (guint i = 0; i < cast->members->len; i++)
		alias_of(cast, cast->members->pdata[i])->id = i;
}

static GPtrArray *blocks_in_time(const struct history *copy)
{
	GPtrArray *blocks = g_ptr_array_new();

	for (GSequenceIter *at = g_sequence_get_begin_iter(copy->blocks);
	     !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at)) {
		struct kept_block *block = g_sequence_get(at);

		if (block->header.end_ns >= copy->start_ns)
			g_ptr_array_add(blocks, block);
	}
	return blocks;
}

static void gather(struct history *copy, const GPtrArray *blocks, struct cast *threads,
                   struct cast *processes)
{
	g_autoptr(GList) living = g_hash_table_get_values(copy->threads);

	for (const GList *thread = living; thread; thread = thread->next)
		cast_add(threads, thread->data);
	for (guint i = 0; i < blocks->len; i++)
		cast_add(threads, ((struct kept_block *)blocks->pdata[i])->thread);
	for (guint i = 0; i < threads->members->len; i++)
		cast_add(processes, ((struct kept_thread *)threads->members->pdata[i])->process);
	cast_number(threads);
	cast_number(processes);
}

/* From a copy of them, since the disk may be slow and the program waits while the lock is held. */
static void write_records(struct history *origin, struct trace_writer *writer)
{
	g_mutex_lock(&origin->lock);
	g_autoptr(GBytes) copy = g_bytes_new(origin->records->data, origin->records->len);
	g_mutex_unlock(&origin->lock);

	struct bytes records = bytes_of(g_bytes_get_data(copy, NULL), g_bytes_get_size(copy));

	while (bytes_left(&records)) {
		enum record_type type = take_varint(&records);

		trace_write_body(writer, type, take_bytes(&records, take_varint(&records)));
	}
}

static void write_process(const struct history *copy, const struct kept_process *shared,
                          uint64_t id, struct trace_writer *writer)
{
	g_mutex_lock(&copy->origin->lock);
	struct kept_process process = *shared;
	g_mutex_unlock(&copy->origin->lock);

	trace_write_record(writer, RECORD_PROCESS, "uuus", id, process.pid, process.parent_pid,
	                   process.path ?: "");
	if (process.alive_ns)
		trace_write_record(writer, RECORD_ALIVE, "uu", id, process.alive_ns);
	if (process.exit_serial && process.exit_serial <= copy->copied_serials)
		trace_write_record(writer, RECORD_EXIT, "uuu", process.pid, process.wait_status,
		                   process.exit_ns);
}

static void write_thread(const struct history *copy, const struct kept_thread *thread, uint64_t id,
                         uint64_t process, struct trace_writer *writer)
{
	g_mutex_lock(&copy->origin->lock);
	g_autofree char *name = g_strdup(thread->name);
	g_mutex_unlock(&copy->origin->lock);

	trace_write_record(writer, RECORD_THREAD, "uuus", id, process, thread->tid, name);
}

static void write_block(const struct kept_block *block, struct alias *thread,
                        struct trace_writer *writer)
{
	struct block_header header = block->header;
	struct bytes columns[COLUMN_COUNT];
	const uint8_t *data = block->data;

	for (int id = 0; id < COLUMN_COUNT; data += block->sizes[id++])
		columns[id] = bytes_of(data, block->sizes[id]);
	header.thread = thread->id;
	header.sequence = thread->blocks++;
	trace_write_events(writer, header, columns, block->counts);
}

uint64_t history_write(struct history *copy, struct trace_writer *writer)
{
	__attribute__((cleanup(cast_clear))) struct cast threads, processes;
	g_autoptr(GPtrArray) blocks = blocks_in_time(copy);
	uint64_t lost = 0;

	cast_init(&threads);
	cast_init(&processes);
	gather(copy, blocks, &threads, &processes);
	write_records(copy->origin, writer);
	for (uint64_t id = 0; id < processes.members->len; id++)
		write_process(copy, processes.members->pdata[id], id, writer);
	for (uint64_t id = 0; id < threads.members->len; id++) {
		const struct kept_thread *thread = threads.members->pdata[id];

		write_thread(copy, thread, id, alias_of(&processes, thread->process)->id, writer);
	}
	for (guint i = 0; i < blocks->len; i++) {
		const struct kept_block *block = blocks->pdata[i];

		write_block(block, alias_of(&threads, block->thread), writer);
		lost += block->counts.lost;
	}
	return lost;
}
