#include "session/taps.h"

#include "events/description.h"
#include "events/table.h"
#include "plan/replanning.h"

static bool is_pool_event(const struct event_type *type, const char *name, size_t field_count)
{
	return g_str_equal(type->name, name) && type->field_count == field_count &&
	       type->fields[0].type == PWIRE_TYPE_STRING;
}

static enum tap_action pool_action(const struct event_type *type)
{
	if (is_pool_event(type, "pwire:pool_alloc", 4))
		return TAP_POOL_ALLOC;
	return is_pool_event(type, "pwire:pool_free", 2) ? TAP_POOL_FREE : TAP_IGNORE;
}

/* Takes `type`. */
static struct tap_answer choose(struct session *session, struct event_type *type)
{
	enum tap_action action =
		planner_traces_heap(session->planner) ? pool_action(type) : TAP_IGNORE;
	const struct event_entry *entry = event_table_offer(planner_events(session->planner), type);

	if (planner_selection(session->planner)->is_paused)
		return (struct tap_answer){ 0 };
	if (action != TAP_IGNORE)
		return (struct tap_answer){ action, 0 };
	if (!entry || (session->kind->add_event && !session->kind->add_event(session, entry->id)))
		return (struct tap_answer){ 0 };
	action = planner_wants_stack_at(session->planner, entry->type->name) ? TAP_RECORD_WITH_STACK
	                                                                     : TAP_RECORD;
	return (struct tap_answer){ action, entry->id };
}

void answer_taps(struct session *session, GHashTable *enums, struct bytes descriptions,
                 GByteArray *reply)
{
	while (bytes_left(&descriptions)) {
		g_autoptr(GError) error = NULL;
		struct event_type *type = take_description(&descriptions, enums, &error);
		struct tap_answer answer = type ? choose(session, type) : (struct tap_answer){ 0 };

		if (error)
			event_table_remark(planner_events(session->planner), "%s", error->message);
		g_byte_array_append(reply, (const uint8_t *)&answer, sizeof(answer));
	}
}
