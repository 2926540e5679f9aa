#include "aggregate/rulebook.h"

#include "base/compare.h"
#include "base/error.h"

static void clear_order(void *order)
{
	g_clear_pointer(&((struct order *)order)->by_family, g_hash_table_unref);
}

static void add_order(struct rulebook *book, const struct spec *spec)
{
	struct order order = { .spec = spec, .has_end = !spec->end.text };

	if (spec->is_per_function)
		order.by_family = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	else
		order.series = add_series(book->board, spec, NULL, NULL);
	g_array_append_val(book->orders, order);
}

bool rulebook_init(struct rulebook *book, struct session *session, struct board *board,
                   const GArray *specs, GError **error)
{
	uint64_t index = memory_reserve_post(session->memory, MAX_SOURCES * sizeof(uint32_t));

	*book = (struct rulebook){
		.session = session,
		.board = board,
		.orders = g_array_new(false, false, sizeof(struct order)),
		.profiles = !specs,
		.ruled = g_hash_table_new(NULL, NULL),
		.annotations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	g_array_set_clear_func(book->orders, clear_order);
	if (!index)
		return fail(error, ERROR_FAILED,
		            "there is no room for histograms; lift the limits on file size and "
		            "address space");
	session->memory->bulletin->terms.rule_index = index;
	if (!specs)
		add_order(book, &every_function);
	for (guint i = 0; specs && i < specs->len; i++)
		add_order(book, &g_array_index(specs, struct spec, i));
	return true;
}

static const struct spec *spec_named(const GArray *specs, const char *name)
{
	for (guint i = 0; i < specs->len; i++)
		if (g_str_equal(g_array_index(specs, struct spec, i).name, name))
			return &g_array_index(specs, struct spec, i);
	return NULL;
}

void rulebook_revise(struct rulebook *book, const GArray *specs)
{
	for (guint i = book->orders->len; i-- > 0;) {
		struct order *order = &g_array_index(book->orders, struct order, i);

		order->spec = spec_named(specs, order->spec->name);
		if (!order->spec)
			g_array_remove_index(book->orders, i);
	}
	for (guint i = book->orders->len; i < specs->len; i++)
		add_order(book, &g_array_index(specs, struct spec, i));
	g_hash_table_remove_all(book->ruled);
	book->event_count = 0;
}

void rulebook_clear(struct rulebook *book)
{
	if (!book->orders)
		return;
	g_hash_table_unref(book->ruled);
	g_array_unref(book->orders);
	g_hash_table_unref(book->annotations);
}

static _Atomic uint32_t *index_entry(const struct rulebook *book, uint32_t source)
{
	struct memory *memory = book->session->memory;

	return memory_post(memory, memory->bulletin->terms.rule_index + source * sizeof(uint32_t));
}

static int compare_kinds(const void *left, const void *right)
{
	return COMPARE(((const struct rule *)left)->kind, ((const struct rule *)right)->kind);
}

bool rulebook_has(const struct rulebook *book, uint32_t source)
{
	return source < MAX_SOURCES && *index_entry(book, source);
}

static void set_rules(struct rulebook *book, uint32_t source, uint64_t offset)
{
	*index_entry(book, source) = offset / 8;
	book->session->memory->bulletin->terms.revision++;
}

void rulebook_post(struct rulebook *book, uint32_t source, const struct rule_list *head,
                   GArray *rules)
{
	struct memory *memory = book->session->memory;
	size_t size = rules->len * sizeof(struct rule);

	if (!size && rulebook_has(book, source))
		set_rules(book, source, 0);
	if (!size)
		return;

	uint64_t offset =
		source < MAX_SOURCES ? memory_reserve_post(memory, sizeof(*head) + size) : 0;
	if (!offset) {
		session_note(book->session, "there are too many functions to time; select fewer");
		return;
	}

	struct rule_list *list = memory_post(memory, offset);
	g_array_sort(rules, compare_kinds);
	*list = *head;
	list->count = rules->len;
	memcpy(list->rules, rules->data, size);
	set_rules(book, source, offset);
}

/* A function's clones share its histogram. */
static struct series_pair series_of(struct rulebook *book, struct order *order,
                                    const struct function *function)
{
	const struct spec *spec = order->spec;
	void *family = GUINT_TO_POINTER(function->family);
	const struct series_pair *known =
		order->by_family ? g_hash_table_lookup(order->by_family, family) : &order->series;

	if (known)
		return *known;

	struct series_pair series = add_series(book->board, spec, function, NULL);

	g_hash_table_insert(order->by_family, family, g_memdup2(&series, sizeof(series)));
	return series;
}

static void add_rule(GArray *rules, enum measure kind, const struct order *order,
                     struct series_pair series)
{
	struct rule rule = rule_for(order, series, kind);

	if (series.histogram)
		g_array_append_val(rules, rule);
}

static void apply_order(struct rulebook *book, struct order *order, const struct plan_probe *probe,
                        const struct function *function, GArray *rules)
{
	const struct spec *spec = order->spec;
	bool starts = book->profiles || function->globs & spec->start.glob;
	bool ends = function->globs & spec->end.glob;

	if (spec_samples_calls(spec))
		return; /* Its values come as an event: see tracepoints.c. */
	if (starts && spec_times_calls(spec)) {
		if (probe->kind != PROBE_TIMED && !spec->is_per_function)
			session_note(book->session,
			             "%s is not timed: it must see its real return address",
			             function->symbol);
		add_rule(rules, MEASURE_CALL, order, series_of(book, order, function));
		order->has_start = true;
	} else if (!function->is_part) {
		/* A part is mostly reached through the function's own entry. */
		if (starts)
			add_rule(rules, MEASURE_START, order, order->series);
		if (ends)
			add_rule(rules, MEASURE_END, order, order->series);
		order->has_start |= starts;
		order->has_end |= ends;
	}
}

void rulebook_add_plan(struct rulebook *book, const struct plan *plan)
{
	g_autoptr(GArray) rules = g_array_new(false, false, sizeof(struct rule));

	for (uint32_t i = 0; i < plan->probes.count; i++) {
		const struct plan_probe *probe = PLAN_ITEMS(plan, struct plan_probe, probes) + i;
		const struct function *function =
			planner_function(book->session->planner, probe->function);
		uint32_t source =
			function->id < FIRST_TRACEPOINT_SOURCE ? function->id : MAX_SOURCES;

		if (probe->kind == PROBE_GUARD || !g_hash_table_add(book->ruled, (void *)function))
			continue;
		g_array_set_size(rules, 0);
		FOR_EACH_ORDER(order, book) {
			apply_order(book, order, probe, function, rules);
		}
		rulebook_post(book, source,
		              &(struct rule_list){ 0, function->family, function->is_part }, rules);
	}
}

bool rulebook_was_in_vain(const struct rulebook *book)
{
	FOR_EACH_ORDER(order, book) {
		if (order->has_start && order->has_end)
			return false;
	}
	return !book->profiles && !g_hash_table_size(book->annotations);
}
