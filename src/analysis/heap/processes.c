/* processes.c: whose memory each thread runs in, and what becomes of it when the process ends. */
#include "analysis/heap/ledger.h"

/* An exec shows as a later process with the same numbers. */
static void find_execs(struct ledger *ledger)
{
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);

	for (uint32_t id = 0; id < ledger->trace->processes->len; id++) {
		const struct trace_process *process = trace_process(ledger->trace, id);
		void *pid = GUINT_TO_POINTER(process->pid);
		uint32_t earlier = GPOINTER_TO_UINT(g_hash_table_lookup(latest, pid));

		if (earlier && !trace_process(ledger->trace, earlier - 1)->has_exited &&
		    trace_process(ledger->trace, earlier - 1)->parent_pid == process->parent_pid)
			ledger->processes[earlier - 1].fate = LEFT_AT_EXEC;
		g_hash_table_insert(latest, pid, GUINT_TO_POINTER(id + 1));
	}
}

static uint64_t last_switch_off_ns(const struct trace *trace)
{
	for (guint i = trace->switches->len; i-- > 0;)
		if (!(g_array_index(trace->switches, struct trace_switch, i).on & SWITCH_HEAP))
			return g_array_index(trace->switches, struct trace_switch, i).ns;
	return 0;
}

void ledger_open_processes(struct ledger *ledger)
{
	const struct trace *trace = ledger->trace;
	bool saw_all_ends = trace->end.is_known && trace->end.reason == END_FINISHED;
	uint64_t switched_off_ns = last_switch_off_ns(trace);

	ledger->processes = g_new0(struct heap_process, trace->processes->len);
	ledger->threads = g_new0(struct heap_thread, trace->threads->len);
	for (uint32_t id = 0; id < trace->processes->len; id++) {
		const struct trace_process *process = trace_process(trace, id);
		bool was_followed =
			saw_all_ends || (process->has_exited && trace_is_complete(trace));

		/* It may have lived on until tracing went off, and freed all after that. */
		was_followed &= process->has_exited || process->alive_ns >= switched_off_ns;
		ledger->processes[id].is_blind = trace->whole_since_ns && trace->misses_allocator;
		ledger->processes[id].fate = was_followed ? LEFT_LEAKED : LEFT_LIVE;
		ledger->processes[id].end_ns =
			process->has_exited ? process->exit_ns : process->alive_ns;
	}
	find_execs(ledger);
	for (uint32_t id = 0; id < trace->threads->len; id++) {
		const struct trace_thread *thread = trace_thread(trace, id);
		struct heap_process *process = &ledger->processes[thread->process];

		ledger->threads[id].process = process;
		process->threads_left += thread->next_sequence > 0;
		process->end_ns = process->fate == LEFT_LIVE ? UINT64_MAX
		                                             : MAX(process->end_ns, thread->end_ns);
	}
}

static void borrow_from_parent(struct ledger *ledger, struct heap_thread *thread)
{
	uint32_t id = thread->process - ledger->processes;
	uint32_t parent_pid = trace_process(ledger->trace, id)->parent_pid;

	while (id-- > 0) {
		if (trace_process(ledger->trace, id)->pid != parent_pid)
			continue;
		if (!ledger->processes[id].has_ended)
			thread->process = &ledger->processes[id];
		return;
	}
}

void ledger_take_news(struct ledger *ledger, const struct heap_item *item)
{
	struct heap_thread *thread = &ledger->threads[item->thread];
	uint32_t own = trace_thread(ledger->trace, item->thread)->process;

	if (item->event.op == HEAP_START) {
		thread->process->is_whole = true;
	} else if (item->event.op == HEAP_BLIND) {
		thread->process->is_blind = ledger->summary->misses_errors = true;
	} else if (item->event.op == HEAP_BORROW && thread->process == &ledger->processes[own]) {
		borrow_from_parent(ledger, thread);
	}
}

void ledger_leave(struct ledger *ledger, const struct heap_entry *entry, enum heap_fate fate)
{
	struct heap_stack *row = entry->is_live ? ledger_drop(ledger, entry) : NULL;

	if (row) {
		row->tally.left[fate].blocks++;
		row->tally.left[fate].bytes += entry->requested;
	}
}

void ledger_end_resizing(struct ledger *ledger, struct heap_thread *thread)
{
	ledger_leave(ledger, &thread->resizing, LEFT_LIVE);
	thread->resizing.is_live = false;
}

static void leave_all(struct ledger *ledger, struct heap_process *process, enum heap_fate fate)
{
	for (size_t i = 0; i < process->blocks.used; i++)
		ledger_leave(ledger, &process->blocks.entries[i], fate);
	for (GTreeNode *node = process->mappings ? g_tree_node_first(process->mappings) : NULL;
	     node; node = g_tree_node_next(node))
		ledger_leave(ledger, g_tree_node_value(node), fate);
	block_table_clear(&process->blocks);
	g_clear_pointer(&process->mappings, g_tree_unref);
}

void ledger_end_process(struct ledger *ledger, struct heap_process *process, enum heap_fate fate)
{
	leave_all(ledger, process, fate);
	process->has_ended = true;
}

void ledger_lose_sight(struct ledger *ledger)
{
	for (guint id = 0; id < ledger->trace->threads->len; id++)
		ledger_end_resizing(ledger, &ledger->threads[id]);
	for (guint id = 0; id < ledger->trace->processes->len; id++) {
		leave_all(ledger, &ledger->processes[id], LEFT_LIVE);
		ledger->processes[id].is_whole = false;
	}
	ledger->summary->misses_errors = true;
}
