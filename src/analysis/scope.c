#include "analysis/scope.h"

#include <fnmatch.h>

#include "base/message.h"
#include "base/units.h"
#include "plan/selector.h"
#include "trace/program.h"

void scope_clear(struct scope *scope)
{
	g_strfreev(scope->functions);
	g_strfreev(scope->excluded);
	g_strfreev(scope->under);
	g_strfreev(scope->slowest);
	g_strfreev(scope->threads);
	g_strfreev(scope->processes);
}

static bool is_selected(struct selector *selector, const struct trace *trace,
                        const struct trace_function *function)
{
	struct module module = { .path = "", .name = "" };
	struct verdict verdict = { 0 };

	if (function->module != NO_MODULE) {
		module.path = trace_module(trace, function->module)->path;
		module.name = trace_module(trace, function->module)->name;
	}
	selector_judge(selector, &module, function->symbol, REACH_ALL, &verdict);
	return verdict.is_included;
}

/* Arrays by function have one more for the root, and then go on by frame. */
static size_t first_frame(const struct trace *trace)
{
	return trace->functions->len + 1;
}

/* By the same rules as `record`. */
bool *match_functions(struct trace *trace, GStrv globs)
{
	struct selector *selector = selector_new(&(struct selection){ .functions = globs });
	bool *matches = g_new0(bool, first_frame(trace) + trace->heap.frames->len);

	for (uint32_t id = 0; globs && id < trace->functions->len; id++)
		matches[id] = is_selected(selector, trace, trace_function(trace, id));
	for (uint32_t id = 0; globs && id < trace->heap.frames->len; id++) {
		const struct trace_frame *frame =
			&g_array_index(trace->heap.frames, struct trace_frame, id);
		struct trace_function function = trace_frame_function(trace, frame);

		matches[first_frame(trace) + id] =
			frame->is_inlined
				? is_selected(selector, trace, &function)
				: frame->function != NO_FUNCTION && matches[frame->function];
	}
	for (size_t i = 0; globs && globs[i]; i++)
		if (!g_array_index(selector->globs, struct glob, i).has_matched)
			say("no function in %s matches '%s'; 'probewire report' lists them all",
			    trace->path, globs[i]);
	selector_free(selector);
	return matches;
}

static uint8_t *assign_roles(const struct scope *scope, struct trace *trace)
{
	if (!scope->functions && !scope->excluded && !scope->under && scope->depth == UINT64_MAX)
		return NULL;

	g_autofree bool *included = match_functions(trace, scope->functions);
	g_autofree bool *excluded = match_functions(trace, scope->excluded);
	g_autofree bool *roots = match_functions(trace, scope->under);
	size_t count = first_frame(trace) + trace->heap.frames->len;
	uint8_t *roles = g_new0(uint8_t, count);

	for (size_t id = 0; id < count; id++) {
		if ((!scope->functions || included[id] || roots[id]) && !excluded[id])
			roles[id] |= ROLE_SHOWN;
		if (!scope->under || roots[id])
			roles[id] |= ROLE_ROOT;
	}
	return roles;
}

/* A stack is shown if one of its frames is. A caller's stack comes before those that it calls. */
static bool *choose_stacks(const struct scope *scope, const struct trace_heap *heap,
                           const uint8_t *frame_roles)
{
	bool *is_shown = g_new0(bool, heap->stacks->len + 1);
	g_autofree bool *is_under = g_new0(bool, heap->stacks->len + 1);

	for (uint32_t id = 1; id <= heap->stacks->len; id++) {
		const struct trace_stack *stack =
			&g_array_index(heap->stacks, struct trace_stack, id - 1);
		const struct trace_place *place =
			&g_array_index(heap->places, struct trace_place, stack->place);

		is_under[id] = is_under[stack->caller];
		is_shown[id] = is_shown[stack->caller];
		for (uint32_t i = place->frame_count; i-- > 0;) {
			is_under[id] |= !!(frame_roles[place->first_frame + i] & ROLE_ROOT);
			is_shown[id] |=
				is_under[id] && frame_roles[place->first_frame + i] & ROLE_SHOWN;
		}
	}
	is_shown[0] = !scope->functions && !scope->under;
	return is_shown;
}

static bool is_called(const char *glob, uint32_t id, const char *name)
{
	char number[DECIMAL_MAX + 1];

	*put_decimal(number, id) = '\0';
	return g_str_equal(glob, number) || g_str_equal(glob, name) || fnmatch(glob, name, 0) == 0;
}

static bool is_thread(const char *glob, G_GNUC_UNUSED const struct trace *trace,
                      const struct trace_thread *thread)
{
	return is_called(glob, thread->tid, thread->name);
}

static bool is_in_process(const char *glob, const struct trace *trace,
                          const struct trace_thread *thread)
{
	g_autofree char *name = g_path_get_basename(trace_process(trace, thread->process)->path);

	return is_called(glob, thread->pid, name);
}

/* Keeps chosen the threads that one of `globs` matches. */
static void narrow(bool *chosen, const struct trace *trace, GStrv globs, const char *noun,
                   typeof(is_thread) *matches)
{
	g_autofree bool *named = g_new0(bool, trace->threads->len);

	if (!globs)
		return;
	for (; *globs; globs++) {
		bool has_matched = false;

		for (uint32_t id = 0; id < trace->threads->len; id++)
			if (matches(*globs, trace, trace_thread(trace, id)))
				named[id] = has_matched = true;
		if (!has_matched)
			say("no %s in %s matches '%s'; 'probewire info' lists them all", noun,
			    trace->path, *globs);
	}
	for (uint32_t id = 0; id < trace->threads->len; id++)
		chosen[id] &= named[id];
}

static bool *choose_threads(const struct scope *scope, const struct trace *trace)
{
	if (!scope->threads && !scope->processes)
		return NULL;

	bool *chosen = memset(g_new(bool, trace->threads->len + 1), true, trace->threads->len);

	narrow(chosen, trace, scope->threads, "thread", is_thread);
	narrow(chosen, trace, scope->processes, "process", is_in_process);
	return chosen;
}

uint64_t scope_until_ns(const struct scope *scope, const struct trace *trace)
{
	return trace->start_ns + MIN(scope->until_ns, TRACE_MAX_NS);
}

struct cursor_options scope_options(const struct scope *scope, struct trace *trace)
{
	struct cursor_options options = {
		.is_raw = scope->is_raw,
		.since_ns = scope->since_ns ? trace->start_ns + scope->since_ns : 0,
		.until_ns = scope_until_ns(scope, trace),
		.threads = choose_threads(scope, trace),
		.roles = assign_roles(scope, trace),
		.max_depth = MIN(scope->depth, UINT32_MAX),
	};

	if (options.roles) {
		options.frame_roles = options.roles + first_frame(trace);
		options.stacks = choose_stacks(scope, &trace->heap, options.frame_roles);
	}
	if (options.since_ns > trace->end_ns)
		say("--since is past the end of %s, which lasts %s", trace->path,
		    format_time(trace->end_ns - trace->start_ns).text);
	return options;
}

void scope_options_clear(struct cursor_options *options)
{
	g_free((void *)options->threads);
	g_free((void *)options->roles);
	g_free((void *)options->stacks);
}

struct cursor *scope_cursor(const struct scope *scope, struct trace *trace, enum event_order order,
                            void (*on_progress)(double share))
{
	struct cursor_options options = scope_options(scope, trace);

	options.order = order;
	options.on_progress = on_progress;

	struct cursor *cursor = cursor_new(trace, &options);

	scope_options_clear(&options);
	return cursor;
}
