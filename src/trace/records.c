#include "trace/records.h"

#include "trace/heap/records.h"

enum {
	MAX_IDS = 2 * TRACE_MAX_SITES, /* of any kind: a site brings two functions at most */
	MAX_LIST = 1 << 20,            /* of arguments, and of notes */
	MAX_PROBE_COST_PS = 1000000000,
};

static void read_session(struct record *record, struct trace *trace)
{
	trace->recorder_version = take_string(record);
	trace->clock = take_below(record, TRACE_CLOCK_TICK + 1);

	uint64_t start_ns = take_below(record, TRACE_MAX_NS);

	if (!record->is_flawed)
		trace->start_ns = MIN(trace->start_ns, start_ns);
	trace->start_epoch_ns = take_number(record);
	g_ptr_array_set_size(trace->arguments, 0);
	for (uint64_t left = take_below(record, MIN(MAX_LIST, bytes_left(&record->fields) + 1));
	     left > 0; left--)
		g_ptr_array_add(trace->arguments, (char *)take_string(record));
	trace->has_kernel = take_number(record);
}

static void read_probe_cost(struct record *record, struct trace *trace)
{
	trace->probe_cost_ps = take_below(record, MAX_PROBE_COST_PS);
}

static void read_module(struct record *record, struct trace *trace)
{
	struct trace_module module;

	take_new_id(record, trace->modules, MAX_IDS);
	module.path = take_string(record);
	module.name = take_string(record);
	module.build_id = take_string(record);
	define(record, trace->modules, &module);
}

static void read_function(struct record *record, struct trace *trace)
{
	struct trace_function function = { 0 };

	take_new_id(record, trace->functions, MAX_IDS);
	function.module = take_below(record, trace->modules->len);
	function.address = take_number(record);
	function.size = take_number(record);
	function.symbol = take_string(record);
	define(record, trace->functions, &function);
}

static void read_site(struct record *record, struct trace *trace)
{
	struct trace_site site;

	take_new_id(record, trace->sites, TRACE_MAX_SITES);
	site.function = take_below(record, trace->functions->len);
	site.caller = take_below(record, trace->functions->len + 1) - 1;
	site.offset = take_number(record);
	define(record, trace->sites, &site);
}

static void read_source(struct record *record, struct trace *trace)
{
	uint32_t id = take_below(record, trace->functions->len);
	const char *file = take_shared_string(record);
	uint32_t line = take_below(record, UINT32_MAX), inlined = take_below(record, UINT32_MAX);

	if (record->is_flawed)
		return;

	struct trace_function *function = trace_function(trace, id);

	function->file = file;
	function->line = line;
	function->inlined = inlined;
}

static void read_process(struct record *record, struct trace *trace)
{
	struct trace_process process = { 0 };

	take_new_id(record, trace->processes, MAX_IDS);
	process.pid = take_below(record, INT32_MAX);
	process.parent_pid = take_below(record, INT32_MAX);
	process.path = take_shared_string(record);
	define(record, trace->processes, &process);
}

static void read_thread(struct record *record, struct trace *trace)
{
	struct trace_thread thread = { .id = trace->threads->len };

	take_new_id(record, trace->threads, MAX_IDS);
	thread.process = take_below(record, trace->processes->len);
	thread.tid = take_below(record, INT32_MAX);
	thread.name = take_shared_string(record);
	thread.pid = record->is_flawed ? 0 : trace_process(trace, thread.process)->pid;
	define(record, trace->threads, &thread);
}

static void read_thread_name(struct record *record, struct trace *trace)
{
	uint32_t id = take_below(record, trace->threads->len);
	const char *name = take_shared_string(record);

	if (!record->is_flawed)
		trace_thread(trace, id)->name = name;
}

static void read_exit(struct record *record, G_GNUC_UNUSED struct trace *trace)
{
	struct process_exit ending;

	ending.pid = take_below(record, INT32_MAX);
	ending.wait_status = take_below(record, INT32_MAX);
	ending.ns = take_below(record, TRACE_MAX_NS);
	define(record, record->exits, &ending);
}

static void read_alive(struct record *record, struct trace *trace)
{
	uint32_t id = take_below(record, trace->processes->len);
	uint64_t ns = take_below(record, TRACE_MAX_NS);

	if (!record->is_flawed)
		trace_process(trace, id)->alive_ns = ns;
}

static void read_patching(struct record *record, struct trace *trace)
{
	trace->patching.found = take_number(record);
	trace->patching.patched = take_number(record);
	trace->patching.skipped = take_number(record);
	trace->patching.unreadable = take_number(record);
	trace->patching.unexpected = take_number(record);
	trace->patching.unwritable = take_number(record);
	trace->patching.ns = take_number(record);
}

static void read_note(struct record *record, struct trace *trace)
{
	const char *note = take_string(record);

	if (trace->notes->len < MAX_LIST)
		g_ptr_array_add(trace->notes, (char *)note);
}

static void read_event_type(struct record *record, struct trace *trace)
{
	bool is_next = take_below(record, MAX_EVENT_TYPES) == trace->event_types->len;
	AUTO(event_type) type = event_type_unpack(take_bytes(&record->fields, take_number(record)));

	record->is_flawed |= !is_next || !type;
	if (!record->is_flawed)
		g_ptr_array_add(trace->event_types, g_steal_pointer(&type));
}

static void read_waits(struct record *record, struct trace *trace)
{
	trace->has_waits = true;
	trace->lost_switches = take_number(record);
}

static void read_snapshot(struct record *record, struct trace *trace)
{
	trace->since_ns = take_below(record, TRACE_MAX_NS);
	trace->misses_allocator = take_number(record);
	trace->whole_since_ns = take_below(record, TRACE_MAX_NS);
}

static void read_switch(struct record *record, struct trace *trace)
{
	GArray *earlier = trace->switches;
	struct trace_switch next = { .ns = take_below(record, TRACE_MAX_NS) };

	next.on = take_number(record);
	record->is_flawed |=
		earlier->len &&
		next.ns < g_array_index(earlier, struct trace_switch, earlier->len - 1).ns;
	define(record, earlier, &next);
}

static void read_end(struct record *record, struct trace *trace)
{
	trace->end.reason = take_number(record);
	trace->end.ns = take_below(record, TRACE_MAX_NS);
	trace->end.calls = take_number(record);
	trace->end.lost = take_number(record);
	trace->end.blocks = take_number(record);
	trace->end.is_known = !record->is_flawed;
	trace->end_ns = MAX(trace->end_ns, trace->end.ns);
}

static void (*const readers[])(struct record *, struct trace *) = {
	[RECORD_SESSION] = read_session,
	[RECORD_PROBE_COST] = read_probe_cost,
	[RECORD_MODULE] = read_module,
	[RECORD_FUNCTION] = read_function,
	[RECORD_SITE] = read_site,
	[RECORD_SOURCE] = read_source,
	[RECORD_PROCESS] = read_process,
	[RECORD_THREAD] = read_thread,
	[RECORD_THREAD_NAME] = read_thread_name,
	[RECORD_EXIT] = read_exit,
	[RECORD_ALIVE] = read_alive,
	[RECORD_PATCHING] = read_patching,
	[RECORD_NOTE] = read_note,
	[RECORD_SWITCH] = read_switch,
	[RECORD_END] = read_end,
	[RECORD_HEAP] = read_heap,
	[RECORD_PLACE] = read_place,
	[RECORD_STACK] = read_stack,
	[RECORD_LINE] = read_line,
	[RECORD_POOL] = read_pool,
	[RECORD_NUMA_NODE] = read_numa_node,
	[RECORD_CACHE] = read_cache,
	[RECORD_GFP] = read_gfp,
	[RECORD_WAITS] = read_waits,
	[RECORD_SNAPSHOT] = read_snapshot,
	[RECORD_EVENT_TYPE] = read_event_type,
};

bool read_records(struct trace *trace, struct bytes records, GArray *exits)
{
	bool is_sound = true;

	while (bytes_left(&records)) {
		uint64_t type = take_varint(&records);
		struct record record = {
			.trace = trace,
			.fields = take_bytes(&records, take_varint(&records)),
			.exits = exits,
		};

		if (records.overrun)
			return false;
		if (type < G_N_ELEMENTS(readers) && readers[type])
			readers[type](&record, trace);
		is_sound &= !record.is_flawed;
	}
	return is_sound;
}
