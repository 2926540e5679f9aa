#include "record/kernel/threads.h"

#include "record/kernel/source.h"

static guint hash_process(const void *process)
{
	return ((const struct kernel_process *)process)->entry.pid;
}

static gboolean is_same_process(const void *left, const void *right)
{
	const struct kernel_process *a = left, *b = right;

	return a->entry.pid == b->entry.pid && a->start_time == b->start_time &&
	       a->execs == b->execs;
}

static void free_process(void *data)
{
	struct kernel_process *process = data;

	g_free((char *)process->entry.path);
	g_free(process);
}

void kernel_threads_init(struct kernel_threads *threads, struct kernel_source *source)
{
	*threads = (struct kernel_threads){
		.source = source,
		.all = g_ptr_array_new(),
		.by_key = g_hash_table_new(NULL, NULL),
		.by_tid = g_hash_table_new(NULL, NULL),
		.processes =
			g_hash_table_new_full(hash_process, is_same_process, free_process, NULL),
		.unwritten = g_ptr_array_new(),
	};
}

/* The kernel tells only the base name, and /proc only what the process runs by now. */
static char *path_of(const struct kernel_thread_record *told)
{
	g_autofree char *link = g_strdup_printf("/proc/%u/exe", told->pid);
	g_autofree char *path = *told->program ? g_file_read_link(link, NULL) : NULL;
	const char *slash = path ? strrchr(path, '/') : NULL;

	if (slash && g_str_equal(slash + 1, told->program))
		return g_steal_pointer(&path);
	return *told->program
	               ? g_strdup(told->program)
	               : g_strdelimit(g_strdup_printf("[%s]", told->pid ? told->name : "idle"), "/",
	                              '-');
}

static struct kernel_process *process_of(struct kernel_threads *threads,
                                         const struct kernel_thread_record *told)
{
	struct kernel_process key = {
		.start_time = told->process_start_time,
		.execs = told->execs,
		.entry = { .pid = told->pid, .parent_pid = told->parent_pid },
		.born = told->record.time,
	};
	struct kernel_process *process = g_hash_table_lookup(threads->processes, &key);

	if (!process) {
		key.entry.path = path_of(told);
		g_hash_table_add(threads->processes, process = g_memdup2(&key, sizeof(key)));
	}
	process->threads++;
	return process;
}

static GSList *with_tid(const struct kernel_threads *threads, uint32_t tid)
{
	return g_hash_table_lookup(threads->by_tid, GUINT_TO_POINTER(tid));
}

static struct kernel_thread *add_thread(struct kernel_threads *threads,
                                        const struct kernel_thread_record *told)
{
	struct kernel_thread *thread = g_new(struct kernel_thread, 1);

	*thread = (struct kernel_thread){
		.source = threads->source,
		.process = process_of(threads, told),
		.task = told->task,
		.stack = told->stack,
		.start_time = told->start_time,
		.born = told->record.time,
		.last_time = told->record.time,
		.tid = told->tid,
		.own_tid = told->own_tid,
		.own_namespace = told->own_namespace,
		.losses = told->record.losses,
		.steps = g_string_new(NULL),
	};
	g_strlcpy(thread->name, told->name, sizeof(thread->name));
	g_ptr_array_add(threads->all, thread);
	g_hash_table_insert(threads->by_tid, GUINT_TO_POINTER(thread->own_tid),
	                    g_slist_prepend(with_tid(threads, thread->own_tid), thread));
	return thread;
}

void kernel_threads_forget(struct kernel_threads *threads, struct kernel_thread *thread)
{
	GSList *others = g_slist_remove(with_tid(threads, thread->own_tid), thread);

	if (others)
		g_hash_table_insert(threads->by_tid, GUINT_TO_POINTER(thread->own_tid), others);
	else
		g_hash_table_remove(threads->by_tid, GUINT_TO_POINTER(thread->own_tid));
	if (--thread->process->threads == 0) {
		if (thread->process->id)
			trace_writer_retire(threads->source->recording->writer, RECORD_PROCESS,
			                    thread->process->id - 1);
		g_hash_table_remove(threads->processes, thread->process);
	}
	g_string_free(thread->steps, true);
	g_free(thread->calls);
	g_free(thread);
}

void kernel_threads_clear(struct kernel_threads *threads)
{
	for (size_t i = 0; i < threads->all->len; i++) {
		struct kernel_thread *thread = threads->all->pdata[i];

		thread->process->id = 0; /* The writer is gone, and must not be told. */
		kernel_threads_forget(threads, thread);
	}
	g_ptr_array_unref(threads->all);
	g_ptr_array_unref(threads->unwritten);
	g_hash_table_unref(threads->by_key);
	g_hash_table_unref(threads->by_tid);
	g_hash_table_unref(threads->processes);
}

/* Returns its successor, who has the key from now on. */
static struct kernel_thread *end_thread(struct kernel_threads *threads, uint32_t key,
                                        struct kernel_thread *thread)
{
	kernel_thread_close_all(thread, OP_LEFT_OPEN, thread->last_time);
	thread->has_ended = true;
	threads->last = NULL;
	if (thread->successor)
		g_hash_table_insert(threads->by_key, GUINT_TO_POINTER(key), thread->successor);
	else
		g_hash_table_remove(threads->by_key, GUINT_TO_POINTER(key));
	return g_steal_pointer(&thread->successor);
}

static void rename_thread(struct kernel_thread *thread, const char *name)
{
	if (g_str_equal(thread->name, name))
		return;
	g_strlcpy(thread->name, name, sizeof(thread->name));
	if (thread->scribe)
		trace_write_record(thread->source->recording->writer, RECORD_THREAD_NAME, "us",
		                   (uint64_t)thread->scribe->thread, name);
}

static void take_introduction(struct kernel_threads *threads, struct kernel_thread *known,
                              const struct kernel_thread_record *told)
{
	uint32_t key = told->record.thread;

	while (known && (known->task != told->task || known->start_time != told->start_time))
		known = end_thread(threads, key, known);

	struct kernel_thread *newest = known && known->successor ? known->successor : known;

	if (!known) {
		g_hash_table_insert(threads->by_key, GUINT_TO_POINTER(key),
		                    add_thread(threads, told));
	} else if (newest->process->execs == told->execs) {
		rename_thread(newest, told->name);
	} else {
		if (newest != known)
			end_thread(threads, key, known);
		newest->successor = add_thread(threads, told);
	}
}

/* Threads that share a count of losses must not each claim them. */
static void take_losses(struct kernel_threads *threads, struct kernel_thread *thread,
                        uint32_t losses)
{
	uint64_t unplaced = kernel_rings_lost(threads->source->rings) - threads->placed_losses;
	uint32_t count = MIN(losses - thread->losses, unplaced);

	kernel_thread_lose(thread, count);
	threads->placed_losses += count;
	thread->losses = losses;
}

void kernel_threads_advance(struct kernel_threads *threads, uint64_t time)
{
	struct windows *windows = &threads->source->recording->windows;
	uint64_t end = windows_find(windows, threads->time).end;

	threads->time = MAX(threads->time, time);
	for (size_t i = 0; end < threads->time && i < threads->all->len; i++)
		kernel_thread_close_all(threads->all->pdata[i], OP_LEFT_OPEN, end);
	threads->window = windows_find(windows, threads->time);
}

static bool is_on_at(struct kernel_threads *threads, uint64_t time)
{
	if (G_UNLIKELY(time < threads->window.start || time > threads->window.end))
		kernel_threads_advance(threads, time);
	return time >= threads->window.start;
}

static void take_event(struct kernel_threads *threads, struct kernel_thread *thread,
                       const struct kernel_record *record)
{
	if (G_UNLIKELY(thread->successor) && !thread->depth)
		thread = end_thread(threads, record->thread, thread);

	bool was_silent = !thread->scribe && !thread->steps->len;

	if (G_UNLIKELY(thread->on_since != threads->window.start))
		kernel_thread_enter_window(thread, threads->window.start, record->time);
	if (G_UNLIKELY(record->losses != thread->losses))
		take_losses(threads, thread, record->losses);
	threads->missed_returns += kernel_thread_take(thread, record);
	if (G_UNLIKELY(was_silent) && thread->steps->len)
		g_ptr_array_add(threads->unwritten, thread);
}

void kernel_threads_take(const struct kernel_record *record, G_GNUC_UNUSED unsigned cpu, void *data)
{
	struct kernel_threads *threads = data;

	if (!threads->last || threads->last_key != record->thread) {
		threads->last_key = record->thread;
		threads->last =
			g_hash_table_lookup(threads->by_key, GUINT_TO_POINTER(record->thread));
	}

	struct kernel_thread *thread = threads->last;

	if (record->type == KERNEL_THREAD)
		take_introduction(threads, thread, (const struct kernel_thread_record *)record);
	else if (record->type == KERNEL_THREAD_GONE)
		while (thread &&
		       thread->task == ((const struct kernel_call_record *)record)->position)
			thread = end_thread(threads, record->thread, thread);
	else if (thread && is_on_at(threads, record->time))
		take_event(threads, thread, record);
}

struct kernel_thread *kernel_threads_find(const struct kernel_threads *threads,
                                          struct thread_identity identity, uint64_t time)
{
	for (const GSList *link = with_tid(threads, identity.tid); link; link = link->next) {
		struct kernel_thread *thread = link->data;

		if (thread->born <= time &&
		    (!identity.pid_namespace || identity.pid_namespace == thread->own_namespace))
			return thread;
	}
	return NULL;
}
