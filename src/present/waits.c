#include "present/waits.h"

#include "base/units.h"

static void append_part(GString *text, const char *words, const char *figure)
{
	g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", words, figure);
}

const char *spell_waits(GString *text, const char *remark, const struct waited *waited)
{
	g_string_assign(text, remark ?: "");
	if (waited->blocked_ns)
		append_part(text, "blocked", format_time(waited->blocked_ns).text);
	if (waited->preempted_ns)
		append_part(text, "preempted", format_time(waited->preempted_ns).text);
	if (waited->unwatched_ns >= MIN_NOTABLE_UNWATCHED_NS)
		append_part(text, "unwatched", format_time(waited->unwatched_ns).text);
	return text->len ? text->str : NULL;
}
