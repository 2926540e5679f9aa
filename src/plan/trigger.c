#include "plan/trigger.h"

#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "plan/modules.h"

static char *parse(const char *text, uint64_t *slow_ns, GError **error)
{
	const char *sign = strrchr(text, '>');

	if (!sign) {
		fail(error, ERROR_USAGE,
		     "it needs a function and a time, as in 'serve>10ms'; the quotes keep the "
		     "shell from taking the >");
		return NULL;
	}

	g_autofree char *name = g_strstrip(g_strndup(text, sign - text));
	g_autofree char *time = g_strstrip(g_strdup(sign + 1 + (sign[1] == '=')));
	g_autofree char *glob =
		*name == '"' || *name == '\'' ? g_shell_unquote(name, NULL) : g_strdup(name);

	if (!glob || !*glob) {
		fail(error, ERROR_USAGE, glob ? "it needs a function" : "a quote is not closed");
		return NULL;
	}
	if (!parse_time(time, slow_ns, error))
		return NULL;
	*slow_ns = MAX(*slow_ns, 1);
	return g_steal_pointer(&glob);
}

char *trigger_parse(const char *text, uint64_t *slow_ns, GError **error)
{
	char *glob = parse(text, slow_ns, error);

	if (!glob)
		g_prefix_error(error, "--trigger '%s': ", text);
	return glob;
}

GStrv triggers_unmatched(const struct planner *planner)
{
	const GArray *globs = planner->selector->globs;
	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

	for (guint i = 0; i < globs->len; i++) {
		const struct glob *glob = &g_array_index(globs, struct glob, i);

		if (glob->role == GLOB_TRIGGER && !glob->has_matched)
			g_strv_builder_add(texts, glob->text);
	}
	return g_strv_builder_end(texts);
}
