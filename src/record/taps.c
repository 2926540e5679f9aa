#include "record/taps.h"

#include "events/description.h"
#include "events/table.h"

/* Takes `type`. */
static struct tap_answer choose(struct session *session, struct event_type *type)
{
	const struct event_entry *entry = event_table_offer(planner_events(session->planner), type);

	if (!entry || (session->kind->add_event && !session->kind->add_event(session, entry->id)))
		return (struct tap_answer){ 0 };
	return (struct tap_answer){ TAP_RECORD, entry->id };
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
