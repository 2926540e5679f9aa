/* remarks.c: tells the user where the selection did less than they meant it to. */
#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "binary/demangle.h"
#include "plan/arguments/captures.h"
#include "plan/modules.h"
#include "plan/near_misses.h"
#include "plan/replanning.h"

enum {
	MAX_REMARKS_ON_FUNCTIONS = 10,
};

static void append_near_misses(GString *remark, struct planner *planner, const struct glob *glob)
{
	struct near_misses misses = near_misses_seek(glob->name);
	const struct function *function;

	for (guint i = 0; glob->role == GLOB_LIBRARY && i < planner->modules->len; i++)
		near_misses_consider(&misses, ((struct module *)planner->modules->pdata[i])->name);
	for (uint64_t id = 1;
	     glob->role != GLOB_LIBRARY && (function = planner_function(planner, id)); id++)
		near_misses_consider(&misses, function->symbol);
	for (guint i = 0; glob->role != GLOB_LIBRARY && i < planner->other_symbols->len; i++)
		near_misses_consider(&misses, planner->other_symbols->pdata[i]);
	near_misses_suggest(remark, &misses);
}

static void remark_on_events(const struct event_table *events, const char *option,
                             GPtrArray *remarks)
{
	g_autoptr(GPtrArray) missed = event_table_missed(events);
	g_autoptr(GList) names = event_table_names_seen(events);

	event_table_add_remarks(events, remarks);
	for (guint i = 0; i < missed->len; i++) {
		struct near_misses misses = near_misses_seek(missed->pdata[i]);
		GString *remark = g_string_new(NULL);

		g_string_printf(remark, "%s '%s' matched no event", option,
		                (char *)missed->pdata[i]);
		for (const GList *name = names; name; name = name->next)
			near_misses_consider(&misses, name->data);
		near_misses_suggest(remark, &misses);
		g_ptr_array_add(remarks, g_string_free(remark, FALSE));
	}
}

static uint32_t count_inlined(struct planner *planner, const struct glob *glob)
{
	uint32_t places = 0;

	for (guint i = 0; i < planner->modules->len; i++) {
		struct module_state *state = planner->modules->pdata[i];
		GPtrArray *inlined =
			state->is_traced ? sources_inlined(module_sources(state)) : NULL;

		for (guint j = 0; inlined && j < inlined->len; j++) {
			const struct source *source = inlined->pdata[j];

			places += glob_matches_symbol(glob, source->name) ? source->inlined : 0;
		}
	}
	return places;
}

static char *remark_on_glob(struct planner *planner, const struct glob *glob)
{
	const char *const options[] = { [GLOB_FUNCTION] = planner->selector->option,
		                        [GLOB_EXCLUDED] = "--notrace",
		                        [GLOB_WANTED] = "--under",
		                        [GLOB_VALUES] = "--args",
		                        [GLOB_STACK] = "--stack",
		                        [GLOB_MEASURED] = "trace",
		                        [GLOB_TRIGGER] = "--trigger",
		                        [GLOB_LIBRARY] = "--lib" };
	bool is_library = glob->role == GLOB_LIBRARY;
	uint32_t inlined = is_library || glob->module ? 0 : count_inlined(planner, glob);
	GString *remark = g_string_new(NULL);

	g_string_printf(remark, "%s '%s' matched no %s", options[glob->role], glob->text,
	                is_library ? "library that can be traced" : "function");
	if (inlined)
		g_string_append_printf(remark,
		                       ": the compiler inlined it, at %s; build with -fno-inline",
		                       format_counted(inlined, "place").text);
	else
		append_near_misses(remark, planner, glob);
	return g_string_free(remark, FALSE);
}

static bool awaits_module(const struct planner *planner, const struct glob *glob)
{
	for (guint i = 0; glob->module && i < planner->modules->len; i++)
		if (matches_module(glob->module, planner->modules->pdata[i]))
			return false;
	return glob->module;
}

char *planner_first_miss(struct planner *planner)
{
	const GArray *globs = planner->selector->globs;

	for (guint i = 0; i < globs->len; i++) {
		const struct glob *glob = &g_array_index(globs, struct glob, i);

		if (glob->role == GLOB_FUNCTION && !glob->has_matched &&
		    !awaits_module(planner, glob))
			return remark_on_glob(planner, glob);
	}
	return NULL;
}

static char *remark_on_target(const struct target *target)
{
	const struct function *function = target->function;
	g_autofree char *name = demangle(function->symbol, NAME_SHORT);

	if (!target_is_patched(target))
		return g_strdup_printf("%s in %s was skipped: %s", name, function->module->name,
		                       target->site.reason);

	/* Reading a system library's debug information takes longer than many a recording. */
	bool is_worth_asking =
		function->family == function->id && state_of(function->module)->is_traced;
	uint32_t inlined = is_worth_asking ? planner_source(function).inlined : 0;

	if (!inlined)
		return NULL;
	return g_strdup_printf("%s is also inlined at %s; those calls are not seen", name,
	                       format_counted(inlined, "place").text);
}

static void remark_on_usdt(struct planner *planner, const struct module_state *state)
{
	for (guint i = 0; state->usdt && i < state->usdt->len; i++) {
		const struct usdt_probe *probe = usdt_at(state->usdt, i);

		if (probe->reason)
			event_table_remark(planner->events,
			                   "%s at %s+0x%" PRIx64 " was skipped: %s", probe->name,
			                   state->module.name, probe->address, probe->reason);
	}
}

GStrv planner_remarks(struct planner *planner)
{
	GPtrArray *remarks = g_ptr_array_new();
	const GArray *globs = planner->selector->globs;

	for (guint i = 0; i < planner->modules->len; i++) {
		const struct survey *survey = state_of(planner->modules->pdata[i])->survey;

		remark_on_usdt(planner, planner->modules->pdata[i]);
		for (guint j = 0; survey && j < survey->map->regions->len; j++) {
			bool is_due = survey->targets[j].is_named &&
			              remarks->len < MAX_REMARKS_ON_FUNCTIONS;
			char *remark = is_due ? remark_on_target(&survey->targets[j]) : NULL;

			if (remark)
				g_ptr_array_add(remarks, remark);
		}
	}
	for (guint i = 0; i < globs->len; i++) {
		const struct glob *glob = &g_array_index(globs, struct glob, i);

		if (!glob->has_matched)
			g_ptr_array_add(remarks, remark_on_glob(planner, glob));
	}
	add_capture_remarks(planner, remarks);
	remark_on_events(planner->events, planner->selector->event_option, remarks);
	g_ptr_array_add(remarks, NULL);
	return (GStrv)g_ptr_array_free(remarks, FALSE);
}
