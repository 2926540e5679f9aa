#include "analysis/scope.h"

#include <fnmatch.h>

#include "base/message.h"
#include "base/units.h"
#include "plan/selector.h"

void scope_clear(struct scope *scope)
{
	g_strfreev(scope->functions);
	g_strfreev(scope->excluded);
	g_strfreev(scope->under);
	g_strfreev(scope->threads);
	g_strfreev(scope->processes);
}

/* By the same rules as `record`. */
bool *match_functions(struct trace *trace, GStrv globs)
{
	struct selector *selector = selector_new(&(struct selection){ .functions = globs });
	bool *matches = g_new0(bool, trace->functions->len + 1);

	for (uint32_t id = 0; globs && id < trace->functions->len; id++) {
		const struct trace_function *function = trace_function(trace, id);
		const struct trace_module *home = trace_module(trace, function->module);
		struct module module = { .path = home->path, .name = home->name };
		struct verdict verdict = { 0 };

		selector_judge(selector, &module, function->symbol, REACH_ALL, &verdict);
		matches[id] = verdict.is_included;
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
	uint8_t *roles = g_new0(uint8_t, trace->functions->len + 1);

	for (size_t id = 0; id < trace->functions->len; id++) {
		if ((!scope->functions || included[id] || roots[id]) && !excluded[id])
			roles[id] |= ROLE_SHOWN;
		if (!scope->under || roots[id])
			roles[id] |= ROLE_ROOT;
	}
	return roles;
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

	if (options.since_ns > trace->end_ns)
		say("--since is past the end of %s, which lasts %s", trace->path,
		    format_time(trace->end_ns - trace->start_ns).text);
	return options;
}

void scope_options_clear(struct cursor_options *options)
{
	g_free((void *)options->threads);
	g_free((void *)options->roles);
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
