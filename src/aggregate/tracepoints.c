#include "aggregate/tracepoints.h"

#include "events/table.h"

/* `name` may be NULL, for no field. */
static bool find_field(struct rulebook *book, const struct event_type *type, const char *name,
                       bool is_key, uint8_t *found)
{
	g_autoptr(GError) error = NULL;

	*found = name ? spec_find_field(type, name, is_key, &error) + 1 : 0;
	if (error)
		session_note(book->session, "%s", error->message);
	return !error;
}

static bool add_rule(struct rulebook *book, const struct order *order,
                     const struct event_type *type, enum measure kind, GArray *rules)
{
	struct rule rule = rule_for(order, order->series, kind);

	if (!find_field(book, type, kind == MEASURE_END ? order->spec->end_key : order->spec->key,
	                true, &rule.key) ||
	    !find_field(book, type, kind == MEASURE_START ? NULL : order->spec->value, false,
	                &rule.value))
		return false;
	g_array_append_val(rules, rule);
	return true;
}

/*
 * A function's arguments are one type of event and its result another, named as it was asked for.
 */
static bool holds_value_of(const struct event_type *type, const struct spec *spec)
{
	return spec_samples_calls(spec) && g_str_equal(type->name, spec->start.text) &&
	       (type->kind == KIND_RESULT) == (g_str_equal(spec->value, "return") ||
	                                       g_str_has_prefix(spec->value, "return."));
}

/* The two ends of a span have one name. */
static void apply_order(struct rulebook *book, struct order *order, const struct event_type *type,
                        GArray *rules)
{
	const struct spec *spec = order->spec;

	if (type->kind == KIND_ARGUMENTS || type->kind == KIND_RESULT) {
		if (holds_value_of(type, spec))
			order->has_start |= add_rule(book, order, type, MEASURE_VALUE, rules);
		return;
	}
	if (type->kind != PWIRE_KIND_SPAN_END &&
	    point_is_tracepoint_named(&spec->start, type->name))
		order->has_start |= add_rule(book, order, type,
		                             spec->end.text ? MEASURE_START : MEASURE_VALUE, rules);
	if (type->kind != PWIRE_KIND_SPAN_BEGIN &&
	    point_is_tracepoint_named(&spec->end, type->name))
		order->has_end |= add_rule(book, order, type, MEASURE_END, rules);
}

void rulebook_add_events(struct rulebook *book)
{
	struct event_table *table = planner_events(book->session->planner);

	for (const struct event_entry *entry; (entry = event_table_get(table, book->event_count));
	     book->event_count++) {
		g_autoptr(GArray) rules = g_array_new(false, false, sizeof(struct rule));

		FOR_EACH_ORDER(order, book) {
			apply_order(book, order, entry->type, rules);
		}
		rulebook_post(book, FIRST_TRACEPOINT_SOURCE + entry->id, &(struct rule_list){ 0 },
		              rules);
	}
}

/* Histograms that are alike in all but their values are one, across processes too. */
uint32_t rulebook_add_annotation(struct rulebook *book, struct bytes request)
{
	struct histogram_request asked;

	if (book->profiles || bytes_left(&request) != sizeof(asked))
		return 0;
	memcpy(&asked, request.at, sizeof(asked));
	asked.name[sizeof(asked.name) - 1] = '\0';

	g_autofree char *key = g_strdup_printf("%u %u %s", asked.bits, !!asked.is_time, asked.name);
	const struct series *series = g_hash_table_lookup(book->annotations, key);

	if (series || asked.bits > SLOT_MAX_BITS)
		return series ? series->id : 0;
	series = board_add(book->board, (struct series){ .name = asked.name,
	                                                 .bits = asked.bits,
	                                                 .is_time = asked.is_time,
	                                                 .is_shown_empty = true });
	if (series)
		g_hash_table_insert(book->annotations, g_steal_pointer(&key), (void *)series);
	return series ? series->id : 0;
}
