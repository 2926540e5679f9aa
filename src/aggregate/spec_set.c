#include "aggregate/spec_set.h"

#include <errno.h>

#include "aggregate/spec_check.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/lock.h"
#include "plan/event_listing.h"
#include "session/commands.h"

static const char *name_at(const GArray *specs, guint index)
{
	return g_intern_string(g_array_index(specs, struct spec, index).name);
}

void spec_set_open(struct spec_set *set, const GArray *all, char **texts)
{
	set->names = g_ptr_array_new();
	for (guint i = 0; all && i < all->len; i++)
		g_ptr_array_add(set->names, (void *)name_at(all, i));
	set->specs = specs_parse(texts, &set->selection, NULL);
}

void spec_set_clear(struct spec_set *set)
{
	g_clear_pointer(&set->names, g_ptr_array_unref);
	g_clear_pointer(&set->specs, g_array_unref);
	specs_clear_selection(&set->selection);
}

/* The specs are parsed anew, as each one's points are numbered among those of the others. */
static bool change_specs(struct spec_set *set, const char *added, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (guint i = 0; i < set->specs->len; i++)
		if (g_ptr_array_find(set->names, name_at(set->specs, i), NULL))
			g_strv_builder_add(builder, g_array_index(set->specs, struct spec, i).text);
	if (added)
		g_strv_builder_add(builder, added);

	g_auto(GStrv) texts = g_strv_builder_end(builder);
	struct selection selection = { 0 };
	GArray *specs = specs_parse(texts, &selection, error);

	if (!specs)
		return false;

	G_GNUC_UNUSED g_autoptr(GArray) old_specs = set->specs;

	if (added)
		g_ptr_array_add(set->names, (void *)name_at(specs, specs->len - 1));
	specs_clear_selection(&set->selection);
	set->specs = specs;
	set->selection = selection;
	return set->follow(set, error);
}

static bool check_spec(struct session *session, const struct spec *spec, char **globs,
                       GError **error)
{
	LOCKED(&session->planning);
	AUTO(planner) trial = session_try_out(session, globs);
	AUTO(event_table) events = planner_all_events(session->planner, &(struct choice){ 0 });
	g_autoptr(GArray) list = planner_list_programs(trial);
	g_autofree char *miss = planner_first_miss(trial);
	bool is_missing;

	if (miss)
		return fail(error, ERROR_FAILED, "%s", miss);
	return spec_check_function(spec, &spec->start, list, &is_missing, error) &&
	       spec_check_function(spec, &spec->end, list, &is_missing, error) &&
	       spec_check_events(spec, events, error);
}

/* One operand is a whole SPEC. Of several, the shell has taken the quotes off. */
static char *join_spec(char **words)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (char **word = words; *word; word++) {
		g_autofree char *quoted =
			words[1] && strpbrk(*word, " \t'\"\\#") ? g_shell_quote(*word) : NULL;

		g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted ?: *word);
	}
	return g_strdup(text->str);
}

static bool add_spec(void *context, char **words, G_GNUC_UNUSED GString *reply, GError **error)
{
	struct spec_set *set = context;
	g_autofree char *text = join_spec(words);
	__attribute__((cleanup(specs_clear_selection))) struct selection alone = { 0 };
	g_autoptr(GArray) parsed = specs_parse((char *[]){ text, NULL }, &alone, error);
	g_autoptr(GError) cause = NULL;
	bool is_kernels = false;

	if (!parsed)
		return false;

	const struct spec *spec = &g_array_index(parsed, struct spec, 0);
	const char *name = g_intern_string(spec->name);

	if (g_ptr_array_find(set->names, name, NULL))
		return refuse(error, EINVAL, "'%s' is taken; remove it, or write 'OTHER start %s'",
		              name, spec->start.text);
	if ((set->accepts && !set->accepts(spec, &cause)) ||
	    (set->kernel && !kernel_meters_add(set->kernel, spec, &is_kernels, &cause)) ||
	    (!is_kernels && !check_spec(set->session, spec, alone.functions, &cause)))
		return refuse(error, EINVAL, "%s", cause->message);
	if (is_kernels)
		g_ptr_array_add(set->names, (void *)name);
	return is_kernels || change_specs(set, text, error);
}

static void remove_histograms(struct spec_set *set, const char *name)
{
	AUTO(snapshot) all = board_read_all(set->board);

	for (guint i = 0; all && i < all->readings->len; i++) {
		const struct series *series = ((struct reading *)all->readings->pdata[i])->series;

		if (series->spec != name)
			continue;
		board_act(set->board, series->id, BOARD_REMOVE);
		if (set->kernel)
			kernel_meters_remove(set->kernel, series->id);
	}
}

static bool remove_specs(void *context, char **names, G_GNUC_UNUSED GString *reply, GError **error)
{
	struct spec_set *set = context;

	for (char **name = names; *name; name++)
		if (!g_ptr_array_find_with_equal_func(set->names, *name, g_str_equal, NULL))
			return refuse(error, ENOENT,
			              "no SPEC is called '%s'; the command 'specs' lists them",
			              *name);
	for (char **name = names; *name; name++)
		g_ptr_array_remove(set->names, (void *)g_intern_string(*name));

	bool has_followed = change_specs(set, NULL, error);
	for (char **name = names; *name; name++)
		remove_histograms(set, g_intern_string(*name));
	return has_followed;
}

static bool list_specs(void *context, G_GNUC_UNUSED char **words, GString *reply,
                       G_GNUC_UNUSED GError **error)
{
	const GPtrArray *names = ((struct spec_set *)context)->names;

	for (guint i = 0; i < names->len; i++) {
		append_printable(reply, names->pdata[i]);
		g_string_append_c(reply, '\n');
	}
	return true;
}

const struct control_command spec_commands[] = {
	{ "trace", "SPEC", "Add a histogram, as --trace does", 1, ANY_COUNT, add_spec },
	{ "remove", "NAME...", "Take these SPECs away, with their histograms", 1, ANY_COUNT,
	  remove_specs },
	{ "specs", "", "List the names of the SPECs", 0, 0, list_specs },
	{ 0 },
};
