#include "record/kernel/source.h"

#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "events/table.h"
#include "kernel/images.h"
#include "record/kernel/heap/source.h"

enum {
	POLL_NS = 10 * 1000 * 1000,
	BUSY_POLL_NS = 500 * 1000,
	LAST_TRIES = 2000, /* of that length, for a task that is held up in a probe */
	MAX_NAMED_SKIPS = 5,
};

#define BUSY_LOAD 0.125

static struct kernel_scope scope_of(const struct record_options *options)
{
	/* The recorder's parent is the launcher, which has yet to start the program. */
	return record_is_system_wide(options) ? (struct kernel_scope){ SCOPE_SYSTEM, 0 }
	       : options->pid                 ? (struct kernel_scope){ SCOPE_PROCESS, options->pid }
	                                      : (struct kernel_scope){ SCOPE_PROGRAM, getppid() };
}

static bool load(struct kernel_source *source, GError **error)
{
	const struct record_options *options = source->recording->options;
	struct kernel_scope scope = scope_of(options);

	source->object = kernel_object_open(KERNEL_IMAGE(record), scope, error);
	if (!source->object)
		return false;
	source->rings = kernel_rings_new(source->object, options->buffer_size);
	source->hooks = kernel_hooks_new(source->object);
	if (scope.kind == SCOPE_SYSTEM) {
		kernel_object_leave_out(source->object, "introduce_child");
		kernel_object_leave_out(source->object, "introduce_program");
	}
	if (scope.kind != SCOPE_PROCESS)
		kernel_object_leave_out(source->object, "introduce_present");
	if (!options->selection.events) {
		kernel_object_leave_out(source->object, "put_tracepoint");
		kernel_object_leave_out(source->object, "count_missed_tracepoint");
	}
	if (options->selection.heap)
		kernel_heap_prepare(source->object);
	return kernel_object_load(source->object, error) &&
	       kernel_rings_start(source->rings, error) &&
	       (scope.kind == SCOPE_SYSTEM ||
	        (kernel_object_attach(source->object, "introduce_child", error) &&
	         kernel_object_attach(source->object, "introduce_program", error) &&
	         (scope.kind != SCOPE_PROCESS ||
	          kernel_object_walk(source->object, "introduce_present", error))));
}

/* Returns its error, if any. */
static void *select_functions(void *data)
{
	struct kernel_source *source = data;
	const struct selection *selection = &source->recording->options->selection;
	bool has_functions = !selection_is_narrowed(selection) || selection->functions ||
	                     selection->wanted || selection->triggers;
	GError *error = NULL;

	if (has_functions || selection->heap)
		source->symbols = kernel_symbols_read(&error);
	if (has_functions && source->symbols)
		source->functions = kernel_functions_select(
			source->symbols, source->recording->planner, KERNEL_SYSTEM_CALLS);
	return error;
}

/* Each takes about as long as the other. */
static bool load_and_select(struct kernel_source *source, GError **error)
{
	GThread *selector = g_thread_new("symbols", select_functions, source);
	bool is_loaded = load(source, error);
	GError *failure = g_thread_join(selector);

	if (failure)
		g_propagate_error(is_loaded ? error : NULL, failure);
	return is_loaded && !failure;
}

/* Returns how many are traced. */
static size_t remark_on_functions(struct kernel_source *source)
{
	struct session *session = source->recording->session;
	size_t traced = 0, named = 0, others = 0;

	for (size_t i = 0; source->functions && i < source->functions->len; i++) {
		const struct kernel_function *it = kernel_function_at(source->functions, i);

		traced += !it->reason;
		if (it->reason && it->is_named && named++ < MAX_NAMED_SKIPS)
			session_note(session, "%s in %s was skipped: %s", it->function.symbol,
			             it->function.module->name, it->reason);
		else if (it->reason)
			others++;
		else if (it->function.values || it->function.wants_stack)
			session_note(session,
			             "--args and --stack leave the kernel's functions out");
	}
	if (others)
		session_note(
			session,
			"kernel functions that cannot be traced: %s; 'probewire list --kernel' "
			"says why",
			format_count(others).text);
	return traced;
}

static bool hook_tracepoint(struct kernel_source *source, struct event_table *table,
                            const char *name, GError **error)
{
	AUTO(kernel_tracepoint) tracepoint = kernel_tracepoint_read(name, error);
	const struct event_entry *entry =
		tracepoint ? event_table_offer(table, event_type_copy(tracepoint->type)) : NULL;

	if (!entry)
		return tracepoint;
	if (!kernel_hook_tracepoint(source->hooks, "put_tracepoint", tracepoint, entry->id, error))
		return false;
	if (tracepoint->fields_left_out)
		event_table_remark(table, "of %s, only the first %d fields are recorded", name,
		                   PWIRE_MAX_FIELDS);
	g_ptr_array_set_size(source->tracepoints, MAX(source->tracepoints->len, entry->id + 1));
	source->tracepoints->pdata[entry->id] = g_steal_pointer(&tracepoint);
	return true;
}

static bool hook_tracepoints(struct kernel_source *source, GError **error)
{
	struct event_table *table = planner_events(source->recording->planner);
	const struct event_type *fields;

	if (!event_table_has_choices(table))
		return true;

	g_auto(GStrv) names = kernel_tracepoint_names(error);

	for (char **name = names; name && *name; name++) {
		g_autoptr(GError) failure = NULL;

		if (event_table_names(table, *name, &fields) &&
		    !hook_tracepoint(source, table, *name, &failure))
			event_table_remark(table, "%s", failure->message);
	}
	return names && event_table_check_filters(table, error);
}

/* With no program, nothing could match later. */
static bool refuse_nothing(struct kernel_source *source, GError **error)
{
	g_auto(GStrv) remarks = planner_remarks(source->recording->planner);

	for (char **remark = remarks; *remark; remark++)
		session_note(source->recording->session, "%s", *remark);
	session_say_notes(source->recording->session);
	return fail(error, ERROR_FAILED,
	            "nothing in the kernel is selected that can be traced; see 'probewire list "
	            "--kernel'");
}

static bool hook(struct kernel_source *source, GError **error)
{
	if (!hook_tracepoints(source, error) ||
	    (source->functions &&
	     !kernel_hook_functions(source->hooks, source->symbols, source->functions, error)))
		return false;
	if (source->recording->options->selection.heap &&
	    !(source->heap = kernel_heap_open(source, error)))
		return false;
	return remark_on_functions(source) || source->tracepoints->len || source->heap ||
	       !record_is_system_wide(source->recording->options) || refuse_nothing(source, error);
}

static void free_tracepoint(void *tracepoint)
{
	if (tracepoint)
		kernel_tracepoint_free(tracepoint);
}

struct kernel_source *kernel_source_open(struct recording *recording, GError **error)
{
	struct kernel_source *source = g_new0(struct kernel_source, 1);

	source->recording = recording;
	source->tracepoints = g_ptr_array_new_with_free_func(free_tracepoint);
	kernel_threads_init(&source->threads, source);
	if (!load_and_select(source, error) || !hook(source, error)) {
		kernel_source_free(source);
		return NULL;
	}
	/* The runtime's own system calls are left out, but not those that the vDSO makes for it. */
	if (clock_needs_system_call())
		recording->memory.bulletin->vdso_clock_gettime = 0;
	source->start = monotonic_ns();
	kernel_object_switch(source->object, !recording->options->selection.is_paused);
	return source;
}

bool kernel_source_read(struct kernel_source *source, uint64_t *until, bool is_last)
{
	uint64_t wanted = *until;

	if (is_last)
		kernel_object_switch(source->object, false);
	kernel_threads_advance(&source->threads, 0);
	for (int tries = is_last ? LAST_TRIES : 1;; g_usleep(BUSY_POLL_NS / 1000)) {
		*until = source->heap ? kernel_rings_take(source->rings, wanted, kernel_heap_take,
		                                          source->heap)
		                      : kernel_rings_take(source->rings, wanted,
		                                          kernel_threads_take, &source->threads);
		if (*until == wanted || --tries == 0)
			break;
	}
	kernel_threads_advance(&source->threads, *until);
	return *until == wanted || is_last;
}

uint64_t kernel_source_patience(const struct kernel_source *source)
{
	return kernel_rings_load(source->rings) > BUSY_LOAD ? BUSY_POLL_NS : POLL_NS;
}

void kernel_source_finish(struct kernel_source *source, uint64_t time)
{
	struct recording *recording = source->recording;
	uint64_t lost = kernel_rings_lost(source->rings);
	uint64_t missed = kernel_object_missed(source->object) + source->threads.missed_returns;

	kernel_threads_finish(&source->threads, time);
	recording->lost += lost - source->threads.placed_losses + missed;
	if (lost)
		session_note(
			recording->session,
			"kernel events lost to full buffers: %s; raise --buffer, or select less",
			format_count(lost).text);
	if (missed)
		session_note(
			recording->session,
			"probes that the kernel missed: %s; it passes over one that comes inside "
			"another, or whose return it has no room for",
			format_count(missed).text);
}

void kernel_source_detach(struct kernel_source *source)
{
	g_clear_pointer(&source->hooks, kernel_hooks_free);
	g_clear_pointer(&source->rings, kernel_rings_free);
	g_clear_pointer(&source->object, kernel_object_free);
}

void kernel_source_free(struct kernel_source *source)
{
	kernel_source_detach(source);
	g_clear_pointer(&source->heap, kernel_heap_free);
	kernel_threads_clear(&source->threads);
	g_ptr_array_unref(source->tracepoints);
	g_clear_pointer(&source->functions, g_array_unref);
	g_clear_pointer(&source->symbols, kernel_symbols_free);
	g_free(source);
}
