#include "aggregate/spec_check.h"

#include "base/error.h"
#include "binary/demangle.h"
#include "plan/listing.h"

bool spec_check_function(const struct spec *spec, const struct point *point, const GArray *list,
                         bool *is_missing, GError **error)
{
	bool needs_return = point == &spec->start && spec_times_calls(spec);
	const struct listed_function *refused = NULL;

	*is_missing = false;
	for (guint i = 0; i < list->len; i++) {
		const struct listed_function *listed =
			&g_array_index(list, struct listed_function, i);

		if (!(listed->function->globs & point->glob))
			continue;
		if (needs_return ? listed->is_timed : listed->method != NULL)
			return true;
		refused = listed;
	}
	if (!refused) {
		*is_missing = point->glob;
		return true;
	}

	g_autofree char *name = demangle(refused->function->symbol, NAME_SHORT);
	return fail(error, ERROR_FAILED, "cannot %s %s in %s: %s",
	            refused->method ? "time" : "probe", name, refused->function->module->name,
	            refused->reason);
}

static bool check_tracepoint(const struct point *point, const char *key, const char *value,
                             const struct event_table *events, GError **error)
{
	g_autoptr(GError) misfit = NULL;
	const struct event_entry *entry;

	if (!point->is_tracepoint)
		return true;
	for (uint32_t id = 0; (entry = event_table_get(events, id)); id++) {
		if (!point_is_tracepoint_named(point, entry->type->name))
			continue;
		g_clear_error(&misfit);
		if ((!key || spec_find_field(entry->type, key, true, &misfit) >= 0) &&
		    (!value || spec_find_field(entry->type, value, false, &misfit) >= 0))
			return true;
	}
	if (misfit)
		return fail(error, ERROR_FAILED, "%s", misfit->message);
	return fail(error, ERROR_FAILED, "'%s' matches no event", point->text);
}

bool spec_check_events(const struct spec *spec, const struct event_table *events, GError **error)
{
	return check_tracepoint(&spec->start, spec->key, spec->end.text ? NULL : spec->value,
	                        events, error) &&
	       check_tracepoint(&spec->end, spec->end_key, spec->value, events, error);
}
