#include "trace/exits.h"

#include "base/compare.h"

static int compare_exits(const void *left, const void *right)
{
	const struct process_exit *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->ns, b->ns);
}

/* An exit belongs to the last process of its pid that had started by then. */
void assign_exits(struct trace *trace, GArray *exits)
{
	g_autoptr(GHashTable) next_by_pid = g_hash_table_new(NULL, NULL);
	g_autofree struct trace_process **owners = g_new0(struct trace_process *, exits->len);

	g_array_sort(exits, compare_exits);

	struct process_exit *all = (void *)exits->data;

	for (size_t i = exits->len; i-- > 0;)
		g_hash_table_insert(next_by_pid, GUINT_TO_POINTER(all[i].pid), &all[i]);
	for (uint32_t id = 0; id < trace->processes->len; id++) {
		struct trace_process *process = trace_process(trace, id);
		void *pid = GUINT_TO_POINTER(process->pid);
		struct process_exit *next = g_hash_table_lookup(next_by_pid, pid);

		/* A process can end within the tick that it starts in. */
		while (next &&
		       next->ns + (owners[next - all] ? 0 : TIME_MARGIN_NS) < process->start_ns)
			next = next + 1 < all + exits->len && next[1].pid == next->pid ? next + 1
			                                                               : NULL;
		g_hash_table_insert(next_by_pid, pid, next);
		if (next)
			owners[next - all] = process;
	}
	for (size_t i = 0; i < exits->len; i++) {
		if (!owners[i])
			continue;
		owners[i]->has_exited = true;
		owners[i]->wait_status = all[i].wait_status;
		owners[i]->exit_ns = MAX(all[i].ns, owners[i]->start_ns);
	}
}
