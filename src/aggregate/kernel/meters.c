#include "aggregate/kernel/meters.h"

#include <inttypes.h>

#include "aggregate/kernel/gauge.h"
#include "base/units.h"
#include "kernel/images.h"
#include "session/timebase.h"

/* The kernel pins these tables, so they follow what was asked for, with room for more to come. */
enum {
	SPARE_RULES = 1 << 13,
	CELLS_PER_RULE = 128, /* on each CPU, like the next two. Most functions never run */
	LEAST_CELLS = 1 << 16,
	MOST_CELLS = 1 << 19,
	MARKS_PER_RULE = 256,
	LEAST_MARKS = 1 << 17,
	MOST_MARKS = 1 << 20,
};

struct kernel_meters {
	struct gauge_panel panel;
	struct kernel_symbols *first_symbols; /* the session's planner may point into them */
	enum scope_kind scope;
	char **excluded;
	GPtrArray *gauges;
	GPtrArray *passed_on; /* the gauges of the first specs that went to the program */
};

void kernel_meters_free(struct kernel_meters *meters)
{
	g_ptr_array_unref(meters->gauges);
	g_ptr_array_unref(meters->passed_on);
	g_clear_pointer(&meters->panel.object, kernel_object_free);
	g_clear_pointer(&meters->panel.symbols, kernel_symbols_free);
	g_clear_pointer(&meters->first_symbols, kernel_symbols_free);
	g_free(meters);
}

DEFINE_AUTO(kernel_meters)

static bool load(struct gauge_panel *panel, size_t rules, GError **error)
{
	struct kernel_object *object = panel->object;
	struct cells *cells = &panel->cells;
	size_t marks = CLAMP(rules * MARKS_PER_RULE, LEAST_MARKS, MOST_MARKS);
	uint32_t buckets = 1U << (g_bit_storage(marks / MARK_WAYS) - 1);

	cells->cpus = kernel_cpus();
	cells->count = CLAMP(rules * CELLS_PER_RULE, LEAST_CELLS, MOST_CELLS) * cells->cpus;
	panel->rule_count = rules + SPARE_RULES;
	kernel_object_resize(object, "cells", cells->count, 0);
	kernel_object_resize(object, "rules", panel->rule_count, 0);
	kernel_object_resize(object, "marks", buckets * MARK_WAYS, 0);
	if (!kernel_object_load(object, error) ||
	    !(cells->all = kernel_object_memory(object, "cells", error)) ||
	    !(cells->state = kernel_object_memory(object, ".data.meters", error)) ||
	    !(panel->rules = kernel_object_memory(object, "rules", error)))
		return false;
	*cells->state =
		(struct meter_state){ .cells_used = CELLS_PER_LINE, .mark_buckets = buckets };
	return kernel_object_attach(object, "note_departure", error);
}

static bool is_programs(const struct kernel_meters *meters, const struct gauge *gauge)
{
	return meters->scope == SCOPE_PROGRAM && !targets_count(&gauge->starts);
}

static bool look_up(struct kernel_meters *meters, const struct spec *spec, GStrvBuilder *others,
                    GError **error)
{
	AUTO(gauge) gauge = gauge_new(&meters->panel, spec, meters->excluded, error);

	if (!gauge)
		return false;
	if (!is_programs(meters, gauge)) {
		g_ptr_array_add(meters->gauges, g_steal_pointer(&gauge));
	} else if (spec->text) {
		g_strv_builder_add(others, spec->text);
		g_ptr_array_add(meters->passed_on, g_steal_pointer(&gauge));
	}
	return true;
}

static bool arm_all(struct kernel_meters *meters, GError **error)
{
	size_t rules = 0;

	for (guint i = 0; i < meters->gauges->len; i++) {
		const struct gauge *gauge = meters->gauges->pdata[i];

		rules += targets_count(&gauge->starts) + targets_count(&gauge->ends);
	}
	if (!load(&meters->panel, rules, error))
		return false;
	for (guint i = 0; i < meters->gauges->len; i++)
		if (!gauge_arm(meters->gauges->pdata[i], &meters->panel, error))
			return false;
	return true;
}

struct kernel_meters *kernel_meters_open(struct session *session, struct board *board,
                                         const struct aggregation_options *options,
                                         GStrvBuilder *others, GError **error)
{
	AUTO(kernel_meters) meters = g_new(struct kernel_meters, 1);
	const GArray *specs = options->specs;

	*meters = (struct kernel_meters){
		.panel = { session, board,
		           .object = kernel_object_open(KERNEL_IMAGE(meters), options->scope,
		                                        error) },
		.scope = options->scope.kind,
		.excluded = options->selection.excluded,
		.gauges = g_ptr_array_new_with_free_func((GDestroyNotify)gauge_free),
		.passed_on = g_ptr_array_new_with_free_func((GDestroyNotify)gauge_free),
	};
	if (!meters->panel.object || (!specs && !look_up(meters, &every_function, others, error)))
		return NULL;
	for (guint i = 0; specs && i < specs->len; i++)
		if (!look_up(meters, &g_array_index(specs, struct spec, i), others, error))
			return NULL;
	if (!arm_all(meters, error))
		return NULL;
	meters->first_symbols = g_steal_pointer(&meters->panel.symbols);
	return g_steal_pointer(&meters);
}

static bool add(struct kernel_meters *meters, const struct spec *spec, bool *is_taken,
                GError **error)
{
	AUTO(gauge) gauge = gauge_new(&meters->panel, spec, meters->excluded, error);

	*is_taken = gauge && !is_programs(meters, gauge);
	if (!*is_taken)
		return gauge;
	if (!gauge_arm(gauge, &meters->panel, error))
		return false;
	g_ptr_array_add(meters->gauges, g_steal_pointer(&gauge));
	return true;
}

bool kernel_meters_add(struct kernel_meters *meters, const struct spec *spec, bool *is_taken,
                       GError **error)
{
	bool succeeded = add(meters, spec, is_taken, error);

	/* Modules may come and go before the next. */
	g_clear_pointer(&meters->panel.symbols, kernel_symbols_free);
	return succeeded;
}

void kernel_meters_remove(struct kernel_meters *meters, uint32_t histogram)
{
	for (guint i = meters->gauges->len; i-- > 0;)
		if (!gauge_remove(meters->gauges->pdata[i], &meters->panel, histogram))
			g_ptr_array_remove_index(meters->gauges, i);
}

bool kernel_meters_were_used(const struct kernel_meters *meters)
{
	return meters->panel.rules_used;
}

void kernel_meters_switch(struct kernel_meters *meters, bool is_on)
{
	if (is_on)
		meters->panel.cells.state->on_since = monotonic_ns();
	kernel_object_switch(meters->panel.object, is_on);
}

struct loss {
	uint64_t count;
	const char *counted, *advice;
};

enum {
	LOSS_KINDS = 4
};

static void count_losses(struct kernel_meters *meters, struct loss losses[LOSS_KINDS])
{
	const struct meter_state *state = meters->panel.cells.state;
	const struct loss all[LOSS_KINDS] = {
		{ kernel_object_missed(meters->panel.object), "missed kernel probes",
		  "the kernel passes over a probe that comes within another" },
		{ state->without_cells, "kernel samples left out for lack of memory",
		  "select fewer functions, or fewer bits" },
		{ state->without_mark, "kernel starts left untimed for lack of memory",
		  "select fewer functions, or fewer threads" },
		{ state->negative, "negative values left out", "a histogram starts at 0" },
	};

	memcpy(losses, all, sizeof(all));
}

/* What the program lacked as well may be a slip for something of the kernel's. */
static void note_near_misses(const struct kernel_meters *meters)
{
	struct session *session = meters->panel.session;
	g_auto(GStrv) remarks = meters->passed_on->len ? planner_remarks(session->planner) : NULL;
	g_autofree char *all = remarks ? g_strjoinv("\n", remarks) : NULL;

	for (guint i = 0; all && i < meters->passed_on->len; i++) {
		const struct gauge *gauge = meters->passed_on->pdata[i];
		g_autofree char *quoted =
			g_strdup_printf("'%s' matched no", gauge->spec->start.text);
		g_autoptr(GError) miss = NULL;

		if (strstr(all, quoted) &&
		    !targets_miss(&gauge->starts, &gauge->spec->start, &miss))
			session_note(session, "in the kernel too: %s", miss->message);
	}
}

void kernel_meters_note_losses(struct kernel_meters *meters)
{
	struct loss losses[LOSS_KINDS];

	note_near_misses(meters);
	count_losses(meters, losses);
	for (const struct loss *loss = losses; loss < losses + LOSS_KINDS; loss++)
		if (loss->count)
			session_note(meters->panel.session, "%s: %s; %s", loss->counted,
			             format_count(loss->count).text, loss->advice);
}

void kernel_meters_append_losses(struct kernel_meters *meters, GString *status)
{
	struct loss losses[LOSS_KINDS];

	count_losses(meters, losses);
	for (const struct loss *loss = losses; loss < losses + LOSS_KINDS; loss++)
		g_string_append_printf(status, "%s: %" PRIu64 "\n", loss->counted, loss->count);
}
