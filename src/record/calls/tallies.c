#include "record/calls/tallies.h"

#include <errno.h>

#include "aggregate/series.h"
#include "base/lock.h"
#include "base/units.h"
#include "plan/selector.h"
#include "record/flight/watch.h"
#include "session/commands.h"

struct tallies {
	struct spec_set set; /* first */

	GMutex lock;
	GArray *specs;
	struct selector *selector; /* of their points */
	GHashTable *series;        /* of struct series_pair, by series_key() */
	GHashTable *steps;         /* an array of struct step, by function */
};

struct step {
	struct series_pair series;
	enum measure kind;
};

/* One thread's dealings with one histogram. A time of 0 is none. */
struct mark {
	uint64_t start, last_end;
	uint32_t open_calls;
};

static char *series_key(const struct spec *spec, uint32_t family)
{
	return g_strdup_printf("%u %s", spec->is_per_function ? family : 0, spec->name);
}

static struct series_pair series_of(struct tallies *tallies, const struct spec *spec,
                                    const struct function *function)
{
	g_autofree char *key = series_key(spec, function ? function->family : 0);
	const struct series_pair *known = g_hash_table_lookup(tallies->series, key);

	if (known)
		return *known;

	struct series_pair series =
		add_series(tallies->set.board, spec, spec->is_per_function ? function : NULL, NULL);

	g_hash_table_insert(tallies->series, g_steal_pointer(&key),
	                    g_memdup2(&series, sizeof(series)));
	return series;
}

static void add_step(struct tallies *tallies, GArray *steps, const struct spec *spec,
                     const struct function *function, enum measure kind)
{
	struct step step = { series_of(tallies, spec, function), kind };

	if (step.series.histogram)
		g_array_append_val(steps, step);
}

static const GArray *steps_of(struct tallies *tallies, const struct function *function)
{
	GArray *steps = g_hash_table_lookup(tallies->steps, function);
	struct verdict verdict = { 0 };

	if (steps)
		return steps;
	steps = g_array_new(false, false, sizeof(struct step));
	selector_judge(tallies->selector, function->module, function->symbol, REACH_ALL, &verdict);
	for (guint i = 0; i < tallies->specs->len; i++) {
		const struct spec *spec = &g_array_index(tallies->specs, struct spec, i);

		if (verdict.globs & spec->end.glob)
			add_step(tallies, steps, spec, function, MEASURE_END);
		if (verdict.globs & spec->start.glob)
			add_step(tallies, steps, spec, function,
			         spec_times_calls(spec) ? MEASURE_CALL : MEASURE_START);
	}
	g_hash_table_insert(tallies->steps, (void *)function, steps);
	return steps;
}

static gboolean is_of_no_spec(void *key, G_GNUC_UNUSED void *series, void *names)
{
	return !g_ptr_array_find_with_equal_func(names, strchr(key, ' ') + 1, g_str_equal, NULL);
}

static void take_specs(struct tallies *tallies)
{
	LOCKED(&tallies->lock);

	tallies->specs = tallies->set.specs;
	g_clear_pointer(&tallies->selector, selector_free);
	tallies->selector = selector_new(&tallies->set.selection);
	g_hash_table_remove_all(tallies->steps);
	g_hash_table_foreach_remove(tallies->series, is_of_no_spec, tallies->set.names);
	for (guint i = 0; i < tallies->specs->len; i++)
		if (!g_array_index(tallies->specs, struct spec, i).is_per_function)
			series_of(tallies, &g_array_index(tallies->specs, struct spec, i), NULL);
}

static bool follow(struct spec_set *set, GError **error)
{
	struct selection next = *planner_selection(set->session->planner);

	set->session->kind->flush(set->session);
	take_specs((struct tallies *)set);
	next.measured = set->selection.functions;
	return session_reselect(set->session, &next, NULL, error);
}

static bool accepts(const struct spec *spec, GError **error)
{
	return !(spec->start.is_tracepoint || spec->end.is_tracepoint || spec->value) ||
	       refuse(error, EINVAL,
	              "a recording times only functions; for tracepoints and values, use "
	              "'probewire hist'");
}

struct tallies *tallies_new(struct session *session)
{
	struct tallies *tallies = g_new(struct tallies, 1);

	*tallies = (struct tallies){
		.set = { session, board_new_fed(session), .accepts = accepts, .follow = follow },
		.series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.steps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
	spec_set_open(&tallies->set, NULL, NULL);
	take_specs(tallies);
	return tallies;
}

void tallies_free(struct tallies *tallies)
{
	g_hash_table_unref(tallies->steps);
	g_hash_table_unref(tallies->series);
	selector_free(tallies->selector);
	board_free(tallies->set.board);
	spec_set_clear(&tallies->set);
	g_free(tallies);
}

struct spec_set *tallies_specs(struct tallies *tallies)
{
	return &tallies->set;
}

static struct mark *mark_of(struct scribe *scribe, const struct step *step)
{
	void *key = GUINT_TO_POINTER(step->series.histogram);

	if (!scribe->marks)
		scribe->marks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!g_hash_table_contains(scribe->marks, key))
		g_hash_table_insert(scribe->marks, key, g_new0(struct mark, 1));
	return g_hash_table_lookup(scribe->marks, key);
}

/* Samples the time since `*since`, if there is one, and uses it up. */
static void feed_since(const struct scribe *scribe, uint32_t id, uint64_t *since, uint64_t time)
{
	const struct recording *recording = scribe->recording;

	if (*since)
		board_feed(recording->tallies->set.board, id,
		           timebase_span_ns(&recording->timebase, MAX(time, *since) - *since));
	*since = 0;
}

static const GArray *steps_of_top(const struct scribe *scribe)
{
	const struct recording *recording = scribe->recording;

	return steps_of(recording->tallies,
	                catalog_site(recording->catalog, scribe->stack.top->word)->measured);
}

void tallies_enter(struct scribe *scribe, bool is_resumed)
{
	LOCKED(&scribe->recording->tallies->lock);
	const GArray *steps = steps_of_top(scribe);
	uint64_t time = scribe->stack.top->time;

	for (guint i = 0; i < steps->len; i++) {
		const struct step *step = &g_array_index(steps, struct step, i);
		struct mark *mark = mark_of(scribe, step);

		mark->open_calls += step->kind == MEASURE_CALL;
		if (is_resumed)
			continue;
		if (step->kind != MEASURE_END) {
			feed_since(scribe, step->series.gaps, &mark->last_end, time);
			mark->start = time;
		} else if (mark->start) {
			feed_since(scribe, step->series.histogram, &mark->start, time);
			mark->last_end = time;
		}
	}
}

void tallies_close(struct scribe *scribe, enum op how, uint64_t time)
{
	struct tallies *tallies = scribe->recording->tallies;
	LOCKED(&tallies->lock);
	const GArray *steps = steps_of_top(scribe);
	bool has_returned = how <= OP_TAIL_RETURN;

	for (guint i = 0; i < steps->len; i++) {
		const struct step *step = &g_array_index(steps, struct step, i);
		struct mark *mark = mark_of(scribe, step);

		/* With none open, the call began before the spec did. */
		if (step->kind != MEASURE_CALL || !mark->open_calls)
			continue;
		if (has_returned)
			board_feed(tallies->set.board, step->series.histogram,
			           watch_duration_ns(scribe, time));
		mark->last_end = --mark->open_calls == 0 && has_returned ? time : 0;
	}
}

void tallies_lose_track(struct scribe *scribe)
{
	g_clear_pointer(&scribe->marks, g_hash_table_unref);
}

void tallies_note(struct tallies *tallies)
{
	AUTO(snapshot) last = tallies->specs->len ? board_read_all(tallies->set.board) : NULL;

	for (guint i = 0; last && i < last->readings->len; i++) {
		const struct reading *reading = last->readings->pdata[i];

		if (reading->total.count)
			session_note(tallies->set.session,
			             "histogram %s: %s, p50 %s, p99 %s, max %s",
			             reading->series->name,
			             format_counted(reading->total.count, "sample").text,
			             format_time(histogram_quantile(&reading->histogram, 500)).text,
			             format_time(histogram_quantile(&reading->histogram, 990)).text,
			             format_time(reading->max).text);
	}
}
