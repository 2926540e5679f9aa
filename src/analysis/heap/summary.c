/* summary.c: runs the pass over the heap events, and does what falls due between them. */
#include <string.h>

#include "analysis/heap/keepers.h"
#include "analysis/heap/ledger.h"
#include "base/error.h"
#include "trace/turns.h"

enum {
	BATCH = 512,
	STOPPING_NS = 1000000,
};

/* Times are on the trace's clock. */
struct pass {
	struct ledger ledger;
	uint64_t since_ns, until_ns;
	bool has_reached_since;
	struct turns endings; /* of the processes that have no events left */
	guint next_switch;
	bool is_switched_off;
};

static void open_pass(struct pass *pass, struct trace *trace, const struct heap_query *query)
{
	struct heap_summary *summary = g_new0(struct heap_summary, 1);

	summary->stacks = g_array_new(false, false, sizeof(struct heap_stack));
	summary->by_gfp = g_array_set_size(g_array_new(false, true, sizeof(struct size_class)),
	                                   trace->heap.gfps->len);
	summary->errors = g_ptr_array_new_with_free_func(g_free);
	summary->lost_events = trace->end.lost;
	*pass = (struct pass){
		.ledger = { .trace = trace,
		            .query = query,
		            .summary = summary,
		            .rows = g_new0(uint32_t, trace->heap.stacks->len + 1),
		            .errors = error_set_new(),
		            .slab_blocks =
		                    g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free),
		            .trusted_until_ns = trace->end.reason == END_FINISHED
		                                        ? UINT64_MAX
		                                        : trace->end.ns - STOPPING_NS,
		            .period = summary->periods },
		.since_ns = trace->start_ns + MIN(query->since_ns, TRACE_MAX_NS),
		.until_ns = trace->start_ns + MIN(query->until_ns, TRACE_MAX_NS),
		.endings.heap = g_new(struct turn, trace->processes->len),
	};

	uint64_t span = MAX(MIN(pass->until_ns, trace->end_ns), pass->since_ns) - pass->since_ns;

	for (unsigned i = 0; i < HEAP_PERIODS; i++)
		summary->periods[i].start_ns = pass->since_ns + span / HEAP_PERIODS * i;
	ledger_open_origins(&pass->ledger);
	ledger_open_processes(&pass->ledger);
}

static void start_counting(struct pass *pass)
{
	struct ledger *ledger = &pass->ledger;
	struct heap_summary *summary = ledger->summary;

	pass->has_reached_since = true;
	ledger->peaks++;
	for (guint i = 0; i < summary->stacks->len; i++) {
		struct heap_stack *row = &g_array_index(summary->stacks, struct heap_stack, i);

		*row = (struct heap_stack){ row->live, .tally.at_since = row->live,
			                    .stack = row->stack };
	}
	for (struct heap_origin *origin = ledger->origins;
	     origin < ledger->origins + summary->origins->len; origin++)
		*origin = (struct heap_origin){ origin->name, .is_pool = origin->is_pool,
			                        .is_cache = origin->is_cache };
	g_array_set_size(g_array_set_size(summary->by_gfp, 0), ledger->trace->heap.gfps->len);
	memset(summary->sizes, 0, sizeof(summary->sizes));
	memset(summary->lifetimes, 0, sizeof(summary->lifetimes));
	g_hash_table_remove_all(ledger->errors);
	summary->inherited_frees = 0;
	summary->total.peak_bytes = ledger->live_bytes;
	summary->peak_ns = pass->since_ns;
	*ledger->period = (struct heap_period){ pass->since_ns, ledger->live_bytes, 0 };
}

static uint64_t next_period_ns(const struct pass *pass)
{
	const struct heap_period *next = pass->ledger.period + 1;

	if (!pass->has_reached_since)
		return pass->since_ns;
	return next < pass->ledger.summary->periods + HEAP_PERIODS ? next->start_ns : UINT64_MAX;
}

static uint64_t next_switch_ns(const struct pass *pass)
{
	const GArray *switches = pass->ledger.trace->switches;

	return pass->next_switch < switches->len
	               ? g_array_index(switches, struct trace_switch, pass->next_switch).ns
	               : UINT64_MAX;
}

static void take_switch(struct pass *pass)
{
	const GArray *switches = pass->ledger.trace->switches;
	uint64_t on = g_array_index(switches, struct trace_switch, pass->next_switch++).on;

	if (pass->is_switched_off || !(on & SWITCH_HEAP))
		ledger_lose_sight(&pass->ledger);
	pass->is_switched_off = !(on & SWITCH_HEAP);
}

static uint64_t next_due_ns(const struct pass *pass)
{
	return MIN(MIN(next_period_ns(pass), next_switch_ns(pass)),
	           turns_first_key(&pass->endings));
}

static void catch_up(struct pass *pass, uint64_t ns)
{
	struct ledger *ledger = &pass->ledger;

	for (uint64_t due; (due = next_due_ns(pass)) <= ns;) {
		if (due == next_switch_ns(pass)) {
			take_switch(pass);
		} else if (due != next_period_ns(pass)) {
			struct heap_process *process = turns_take(&pass->endings).owner;

			ledger_end_process(ledger, process, process->fate);
		} else if (pass->has_reached_since) {
			(++ledger->period)->most_bytes = ledger->live_bytes;
		} else {
			start_counting(pass);
		}
	}
}

static void end_thread(struct pass *pass, uint32_t id)
{
	struct ledger *ledger = &pass->ledger;
	struct heap_process *process = &ledger->processes[trace_thread(ledger->trace, id)->process];

	if (--process->threads_left == 0)
		turns_add(&pass->endings, (struct turn){ process->end_ns, process });
}

/* False once it is past the time range. */
static bool take_items(struct pass *pass, const struct heap_item *item, const struct heap_item *end)
{
	while (item < end && item->time_ns <= pass->until_ns) {
		catch_up(pass, item->time_ns);
		if (item->event.op == HEAP_THREAD_DONE) {
			end_thread(pass, item++->thread);
			continue;
		}
		/* The allocator's hooks go off and on one by one. */
		if (pass->is_switched_off) {
			ledger_take_news(&pass->ledger, item++);
			continue;
		}

		uint64_t due_ns = MIN(next_due_ns(pass), pass->until_ns + 1);
		const struct heap_item *first = item;

		while (item < end && item->time_ns < due_ns && item->event.op != HEAP_THREAD_DONE)
			item++;
		ledger_take(&pass->ledger, first, item - first);
	}
	return item == end;
}

static void add_amount(struct amount *sum, struct amount part)
{
	sum->blocks += part.blocks;
	sum->bytes += part.bytes;
}

void heap_tally_add(struct heap_tally *sum, const struct heap_tally *part)
{
	sum->flow.allocations += part->flow.allocations;
	sum->flow.requested_bytes += part->flow.requested_bytes;
	sum->flow.allocated_bytes += part->flow.allocated_bytes;
	sum->flow.frees += part->flow.frees;
	sum->flow.temporary += part->flow.temporary;
	sum->flow.cross_thread_frees += part->flow.cross_thread_frees;
	sum->flow.cross_cpu_frees += part->flow.cross_cpu_frees;
	sum->flow.cross_node_frees += part->flow.cross_node_frees;
	sum->flow.lifetime_ns += part->flow.lifetime_ns;
	sum->peak_bytes += part->peak_bytes;
	add_amount(&sum->at_since, part->at_since);
	for (int fate = 0; fate < HEAP_FATES; fate++)
		add_amount(&sum->left[fate], part->left[fate]);
}

static void excuse_leaks(const struct ledger *ledger, struct keepers *keepers,
                         struct heap_stack *row)
{
	struct amount *left = row->tally.left, leaked = left[LEFT_LEAKED];

	if (!leaked.blocks)
		return;
	left[LEFT_LEAKED] = (struct amount){ 0 };
	if (ledger->kind == KIND_HEAP && is_kept_by_library(ledger->trace, row->stack))
		left[LEFT_KEPT] = leaked;
	else
		left[keepers_suppress(keepers, row->stack) ? LEFT_SUPPRESSED : LEFT_LEAKED] =
			leaked;
}

static void add_up(struct ledger *ledger)
{
	struct heap_summary *summary = ledger->summary;
	AUTO(keepers) keepers = keepers_new(ledger->trace, ledger->query->suppressions);
	guint kept = 0;

	summary->total.peak_bytes = 0;
	for (guint i = 0; i < summary->stacks->len; i++) {
		struct heap_stack *row = ledger_row(ledger, i);

		excuse_leaks(ledger, keepers, row);
		heap_tally_add(&summary->total, &row->tally);
		if (row->tally.flow.allocations || row->tally.at_since.blocks)
			g_array_index(summary->stacks, struct heap_stack, kept++) = *row;
	}
	g_array_set_size(summary->stacks, kept);
}

static struct heap_summary *close_pass(struct pass *pass)
{
	struct ledger *ledger = &pass->ledger;

	catch_up(pass, pass->until_ns);
	for (guint id = 0; id < ledger->trace->threads->len; id++)
		ledger_end_resizing(ledger, &ledger->threads[id]);
	for (guint id = 0; id < ledger->trace->processes->len; id++)
		ledger_end_process(ledger, &ledger->processes[id], LEFT_LIVE);
	ledger_end_kernel(ledger);
	ledger_finish_errors(ledger);
	add_up(ledger);
	g_hash_table_unref(ledger->errors);
	g_hash_table_unref(ledger->slab_blocks);
	g_free(ledger->is_counted);
	g_free(ledger->rows);
	g_free(ledger->threads);
	g_free(ledger->processes);
	g_free(pass->endings.heap);
	return ledger->summary;
}

struct heap_summary *heap_summarise(struct trace *trace, const struct heap_query *query,
                                    GError **error)
{
	if (!trace->heap.is_traced) {
		fail(error, ERROR_FAILED, "%s has no allocations: record with --heap", trace->path);
		return NULL;
	}

	AUTO(heap_merge) merge = heap_merge_new(trace, query->on_progress);
	g_autofree struct heap_item *items = g_new(struct heap_item, BATCH);
	GError *failure = NULL;
	struct pass pass;
	size_t count;

	open_pass(&pass, trace, query);
	while ((count = heap_merge_read(merge, items, BATCH, &failure)) &&
	       take_items(&pass, items, items + count))
		continue;

	AUTO(heap_summary) summary = close_pass(&pass);

	if (failure) {
		g_propagate_error(error, failure);
		return NULL;
	}
	return g_steal_pointer(&summary);
}

void heap_summary_free(struct heap_summary *summary)
{
	g_array_unref(summary->stacks);
	g_array_unref(summary->origins);
	g_array_unref(summary->by_gfp);
	g_ptr_array_unref(summary->errors);
	g_free(summary);
}
