#include "aggregate/kernel/gauge.h"

#include "base/error.h"
#include "base/units.h"

static bool names_function(const struct point *point)
{
	return point->text && !point->is_tracepoint;
}

struct gauge *gauge_new(struct gauge_panel *panel, const struct spec *spec, char **excluded,
                        GError **error)
{
	AUTO(gauge) gauge = g_new0(struct gauge, 1);

	gauge->spec = spec;
	gauge->histograms = g_hash_table_new(NULL, NULL);
	if ((names_function(&spec->start) || names_function(&spec->end)) && !panel->symbols &&
	    !(panel->symbols = kernel_symbols_read(error)))
		return NULL;
	if (spec == &every_function)
		targets_select(&gauge->starts, panel->session->planner, panel->symbols);
	else if (!targets_find(&gauge->starts, &spec->start, excluded, panel->symbols, error))
		return NULL;
	return targets_find(&gauge->ends, &spec->end, excluded, panel->symbols, error)
	               ? g_steal_pointer(&gauge)
	               : NULL;
}

void gauge_free(struct gauge *gauge)
{
	targets_clear(&gauge->starts);
	targets_clear(&gauge->ends);
	g_clear_pointer(&gauge->hooks, kernel_hooks_free);
	g_hash_table_unref(gauge->histograms);
	g_free(gauge);
}

static bool lacks_room(GError **error)
{
	return fail(error, ERROR_FAILED,
	            "the kernel's tables are full; name this much when probewire starts");
}

/* It does nothing until it has steps. */
static struct meter_rule *add_rule(struct gauge_panel *panel, struct meter_rule rule)
{
	panel->rules[panel->rules_used] = rule;
	return &panel->rules[panel->rules_used++];
}

static bool find_fields(const struct spec *spec, const struct kernel_tracepoint *tracepoint,
                        unsigned steps, struct meter_rule *rule, GError **error)
{
	return find_meter_field(tracepoint, steps & STEP_START ? spec->key : NULL, true,
	                        &rule->start_key, error) &&
	       find_meter_field(tracepoint, steps & STEP_END ? spec->end_key : NULL, true,
	                        &rule->end_key, error) &&
	       find_meter_field(tracepoint, steps == STEP_START ? NULL : spec->value, false,
	                        &rule->value, error);
}

/* A rule that waits for its hook. */
struct pending {
	struct meter_rule *rule;
	uint8_t steps;
	const struct kernel_function *function; /* or NULL */
};

/* What is both a start and an end has one hook, at the start, so that the end comes first. */
static unsigned steps_at(const struct gauge *gauge, const struct targets *side, bool is_on_both)
{
	if (side == &gauge->ends)
		return is_on_both ? 0 : STEP_END;
	if (!gauge->spec->end.text)
		return gauge->spec->value ? STEP_VALUE : STEP_CALL;
	return STEP_START | (is_on_both ? STEP_END : 0);
}

static const struct targets *other_side(const struct gauge *gauge, const struct targets *side)
{
	return side == &gauge->starts ? &gauge->ends : &gauge->starts;
}

static bool hook_tracepoints(struct gauge *gauge, struct gauge_panel *panel,
                             const struct targets *side, GArray *pending, GError **error)
{
	for (guint i = 0; i < side->tracepoints->len; i++) {
		const struct kernel_tracepoint *tracepoint = side->tracepoints->pdata[i];
		bool is_on_both = targets_have_tracepoint(other_side(gauge, side), tracepoint);
		struct pending it = { .steps = steps_at(gauge, side, is_on_both) };
		struct meter_rule rule = { 0 };

		if (!it.steps)
			continue;
		if (!find_fields(gauge->spec, tracepoint, it.steps, &rule, error) ||
		    !kernel_hook_tracepoint(gauge->hooks, "at_tracepoint", tracepoint,
		                            panel->rules_used, error))
			return false;
		it.rule = add_rule(panel, rule);
		g_array_append_val(pending, it);
	}
	return true;
}

static bool tell_refusals(struct gauge_panel *panel, const GArray *functions, GError **error)
{
	const struct kernel_function *refused = NULL;
	guint count = 0;

	for (guint i = 0; i < functions->len; i++) {
		if (kernel_function_at(functions, i)->method)
			continue;
		refused = refused ?: kernel_function_at(functions, i);
		count++;
	}
	if (refused && count == functions->len)
		return fail(error, ERROR_FAILED, "cannot probe %s in %s: %s",
		            refused->function.symbol, refused->function.module->name,
		            refused->reason);
	if (refused)
		session_note(panel->session,
		             "kernel functions that cannot be probed, such as %s: %s; 'probewire "
		             "list --kernel' says why",
		             refused->function.symbol, format_count(count).text);
	return true;
}

static bool hook_functions(struct gauge *gauge, struct gauge_panel *panel,
                           const struct targets *side, GArray *pending, GError **error)
{
	for (guint i = side->functions->len; i-- > 0;) {
		const struct kernel_function *function = kernel_function_at(side->functions, i);

		if (!steps_at(gauge, side,
		              targets_have_function(other_side(gauge, side), function)))
			g_array_remove_index(side->functions, i);
	}
	for (guint i = 0; i < side->functions->len; i++) {
		struct kernel_function *function = kernel_function_at(side->functions, i);
		bool is_on_both = targets_have_function(other_side(gauge, side), function);
		struct pending it = { .steps = steps_at(gauge, side, is_on_both),
			              .function = function };

		function->cookie = panel->rules_used;
		function->is_entry_only = it.steps != STEP_CALL;
		it.rule = add_rule(panel, (struct meter_rule){ 0 });
		g_array_append_val(pending, it);
	}
	return kernel_hook_functions(gauge->hooks, panel->symbols, side->functions, error) &&
	       tell_refusals(panel, side->functions, error);
}

/* Its histogram is 0 if there is no room. */
static struct meter_rule add_histogram(struct gauge *gauge, struct gauge_panel *panel,
                                       const struct function *function)
{
	struct series_pair pair = add_series(panel->board, gauge->spec, function, &panel->cells);
	struct meter_rule rule = { 0 };

	if (!pair.histogram)
		return rule;
	rule.histogram = board_series(panel->board, pair.histogram)->first_cell;
	rule.gaps = pair.gaps ? board_series(panel->board, pair.gaps)->first_cell : 0;
	g_hash_table_insert(gauge->histograms, GUINT_TO_POINTER(pair.histogram),
	                    GUINT_TO_POINTER(rule.histogram));
	return rule;
}

static bool activate(struct gauge *gauge, struct gauge_panel *panel, const GArray *pending,
                     GError **error)
{
	struct meter_rule shared = { 0 };

	for (guint i = 0; i < pending->len; i++) {
		const struct pending *it = &g_array_index(pending, struct pending, i);

		if (it->function && !it->function->method)
			continue;
		if (gauge->spec->is_per_function && it->function)
			shared = add_histogram(gauge, panel, &it->function->function);
		else if (!shared.histogram)
			shared = add_histogram(gauge, panel, NULL);
		if (!shared.histogram)
			return lacks_room(error);
		it->rule->histogram = shared.histogram;
		it->rule->gaps = shared.gaps;
		it->rule->bits = gauge->spec->bits;
		__atomic_store_n(&it->rule->steps, it->steps, __ATOMIC_RELEASE);
	}
	return true;
}

static bool check(const struct gauge *gauge, const struct gauge_panel *panel, GError **error)
{
	const struct spec *spec = gauge->spec;
	size_t ends = targets_count(&gauge->ends);

	if (!targets_count(&gauge->starts))
		return targets_miss(&gauge->starts, &spec->start, error);
	if (spec->end.text && !ends)
		return targets_miss(&gauge->ends, &spec->end, error);
	if (spec_samples_calls(spec))
		return fail(error, ERROR_FAILED,
		            "in the kernel, value takes a tracepoint's field, and %s is a function",
		            spec->start.text);
	return targets_count(&gauge->starts) + ends <= panel->rule_count - panel->rules_used ||
	       lacks_room(error);
}

bool gauge_arm(struct gauge *gauge, struct gauge_panel *panel, GError **error)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct pending));

	gauge->hooks = kernel_hooks_new(panel->object);
	gauge->first_rule = panel->rules_used;

	bool is_armed = check(gauge, panel, error) &&
	                hook_tracepoints(gauge, panel, &gauge->starts, pending, error) &&
	                hook_tracepoints(gauge, panel, &gauge->ends, pending, error) &&
	                hook_functions(gauge, panel, &gauge->starts, pending, error) &&
	                hook_functions(gauge, panel, &gauge->ends, pending, error) &&
	                activate(gauge, panel, pending, error);

	gauge->rules_end = panel->rules_used;
	gauge->spec = NULL;
	targets_clear(&gauge->starts);
	targets_clear(&gauge->ends);
	return is_armed;
}

bool gauge_remove(struct gauge *gauge, struct gauge_panel *panel, uint32_t histogram)
{
	void *id = GUINT_TO_POINTER(histogram);
	uint32_t first_cell = GPOINTER_TO_UINT(g_hash_table_lookup(gauge->histograms, id));

	for (uint32_t i = gauge->first_rule; first_cell && i < gauge->rules_end; i++)
		if (panel->rules[i].histogram == first_cell)
			panel->rules[i].steps = 0;
	g_hash_table_remove(gauge->histograms, id);
	return g_hash_table_size(gauge->histograms);
}
