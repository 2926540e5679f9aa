#include "plan/selector.h"

#include <fnmatch.h>
#include <string.h>

#include "binary/demangle.h"
#include "plan/trigger.h"

enum {
	FEW_GLOBS = 32
};

static void clear_glob(void *data)
{
	struct glob *glob = data;

	g_clear_pointer(&glob->values, value_request_free);
	g_free(glob->text);
	g_free(glob->name);
	g_free(glob->module);
}

static bool selects(const struct glob *glob)
{
	return (glob->role == GLOB_FUNCTION && !glob->is_negated) || glob->role == GLOB_WANTED ||
	       glob->role == GLOB_TRIGGER || glob->role == GLOB_MEASURED || glob->adds_function;
}

static void add_globs(struct selector *selector, char **texts, enum glob_role role)
{
	for (; texts && *texts; texts++) {
		struct value_request *values =
			role == GLOB_VALUES ? value_request_parse(*texts, NULL) : NULL;
		uint64_t slow_ns = 0;
		g_autofree char *watched =
			role == GLOB_TRIGGER ? trigger_parse(*texts, &slow_ns, NULL) : NULL;
		bool is_negated =
			**texts == '!' && (role == GLOB_FUNCTION || role == GLOB_EXCLUDED);
		const char *text = values ? values->glob : watched ?: *texts + is_negated;
		const char *at = role == GLOB_LIBRARY ? NULL : strrchr(text, '@');
		struct glob glob = {
			.text = g_strdup(text),
			.name = at == text
			                ? g_strdup("*")
			                : g_strndup(text, at ? (size_t)(at - text) : strlen(text)),
			.module = at ? g_strdup(at + 1) : NULL,
			.role = role,
			.is_negated = is_negated,
			.values = values,
			.slow_ns = slow_ns,
		};

		glob.is_literal = !strpbrk(glob.name, "*?[");
		glob.is_identifier = !strpbrk(glob.name, "*?[\\:<~ ") &&
		                     !g_str_has_prefix(glob.name, "operator");
		glob.adds_function = (role == GLOB_VALUES || role == GLOB_STACK) &&
		                     glob.is_literal && !selector->selects_all;
		selector->has_literals |= glob.is_literal && selects(&glob);
		g_array_append_val(selector->globs, glob);
	}
}

static void index_globs(struct selector *selector)
{
	selector->tried = g_array_new(FALSE, FALSE, sizeof(guint));
	if (selector->globs->len > FEW_GLOBS)
		selector->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
		                                          (GDestroyNotify)g_array_unref);
	for (guint i = 0; i < selector->globs->len; i++) {
		const struct glob *glob = &g_array_index(selector->globs, struct glob, i);
		bool is_looked_up = selector->by_name && glob->is_identifier && !glob->values;
		GArray *list = is_looked_up ? g_hash_table_lookup(selector->by_name, glob->name)
		                            : selector->tried;

		if (!list)
			g_hash_table_insert(selector->by_name, glob->name,
			                    list = g_array_new(FALSE, FALSE, sizeof(guint)));
		g_array_append_val(list, i);
	}
}

struct selector *selector_new(const struct selection *selection)
{
	struct selector *selector = g_new0(struct selector, 1);

	selector->globs = g_array_new(FALSE, FALSE, sizeof(struct glob));
	g_array_set_clear_func(selector->globs, clear_glob);
	selector->selects_all = selection->all_functions || !selection_is_narrowed(selection);
	selector->no_libcalls = selection->no_libcalls;
	selector->no_functions = selection->no_functions;
	selector->hears_deaths = selection->hears_deaths;
	selector->option = selection->option ?: "-f";
	selector->event_option = selection->option ?: "-e";
	add_globs(selector, selection->functions, GLOB_FUNCTION);
	add_globs(selector, selection->excluded, GLOB_EXCLUDED);
	add_globs(selector, selection->wanted, GLOB_WANTED);
	add_globs(selector, selection->libraries, GLOB_LIBRARY);
	add_globs(selector, selection->values, GLOB_VALUES);
	add_globs(selector, selection->stacks, GLOB_STACK);
	add_globs(selector, selection->triggers, GLOB_TRIGGER);
	add_globs(selector, selection->measured, GLOB_MEASURED);
	index_globs(selector);
	return selector;
}

void selector_free(struct selector *selector)
{
	g_clear_pointer(&selector->by_name, g_hash_table_unref);
	g_array_unref(selector->tried);
	g_array_unref(selector->globs);
	g_free(selector);
}

/* A name such as operator[] stands for itself too. */
static bool matches(const char *pattern, const char *text)
{
	return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

bool matches_module(const char *pattern, const struct module *module)
{
	const char *slash = strrchr(module->path, '/');

	if (*pattern == '!')
		return !matches_module(pattern + strspn(pattern, "!"), module);
	return matches(pattern, module->name) ||
	       matches(pattern, slash ? slash + 1 : module->path) ||
	       strcmp(pattern, module->path) == 0;
}

/* Nobody writes the "[abi:cxx11]" that a function gets for returning a string. */
static bool drop_abi_tags(char *name)
{
	bool had_any = false;

	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));
	     had_any = true)
		memmove(tag, end + 1, strlen(end + 1) + 1);
	return had_any;
}

/* `*plain` keeps the demangled name between calls. */
static bool matches_name(const struct glob *glob, const char *symbol, char **plain)
{
	/* Demangling is the cost, and after it fnmatch(). */
	if (glob->is_identifier && !strstr(symbol, glob->name))
		return false;
	if (matches(glob->name, symbol))
		return true;
	if (!strpbrk(symbol, "_."))
		return false;
	if (!*plain)
		*plain = demangle(symbol, NAME_SHORT);
	if (matches(glob->name, *plain))
		return true;

	g_autofree char *untagged = strchr(*plain, '[') ? g_strdup(*plain) : NULL;

	return untagged && drop_abi_tags(untagged) && matches(glob->name, untagged);
}

bool glob_matches_symbol(const struct glob *glob, const char *symbol)
{
	g_autofree char *plain = NULL;

	return matches_name(glob, symbol, &plain);
}

static bool reaches(const struct glob *glob, const struct module *module, enum reach reach)
{
	if (glob->role == GLOB_LIBRARY || (glob->module && !matches_module(glob->module, module)))
		return false;
	if (reach == REACH_ALL || !selects(glob))
		return true;
	return glob->is_literal && (reach == REACH_EXPORTED || glob->module);
}

static void keep_last(int *last, const struct glob *glob, int rank)
{
	if (rank > ABS(*last))
		*last = glob->is_negated ? -rank : rank;
}

/* `indexes` may be NULL. To try a glob twice does no harm. */
static void try_globs(struct selector *selector, const GArray *indexes, const struct module *module,
                      const char *symbol, enum reach reach, struct verdict *verdict)
{
	g_autofree char *plain = NULL;

	for (guint n = 0; indexes && n < indexes->len; n++) {
		guint i = g_array_index(indexes, guint, n);
		struct glob *glob = &g_array_index(selector->globs, struct glob, i);

		if (!reaches(glob, module, reach) || !matches_name(glob, symbol, &plain))
			continue;
		glob->has_matched = true;
		if (glob->role == GLOB_FUNCTION)
			keep_last(&verdict->last_function, glob, (int)i + 1);
		else if (glob->role == GLOB_EXCLUDED)
			keep_last(&verdict->last_excluded, glob, (int)i + 1);
		else if (glob->role == GLOB_MEASURED)
			verdict->is_measured = true;
		else
			verdict->is_implied |= selects(glob);
		verdict->is_wanted |= glob->role == GLOB_WANTED;
		verdict->wants_stack |= glob->role == GLOB_STACK;
		verdict->values = glob->values ?: verdict->values;
		if (glob->slow_ns)
			verdict->slow_ns = MIN(verdict->slow_ns ?: UINT64_MAX, glob->slow_ns);
		if (glob->role == GLOB_FUNCTION && i < TOLD_GLOBS)
			verdict->globs |= UINT64_C(1) << i;
		if (selects(glob) && glob->is_literal && !verdict->named_as)
			verdict->named_as = symbol;
	}
}

void selector_judge(struct selector *selector, const struct module *module, const char *symbol,
                    enum reach reach, struct verdict *verdict)
{
	verdict->is_implied |= selector->selects_all && reach == REACH_ALL;
	try_globs(selector, selector->tried, module, symbol, reach, verdict);
	if (selector->by_name) {
		g_autofree char *plain = demangle(symbol, NAME_SHORT);

		drop_abi_tags(plain);
		try_globs(selector, g_hash_table_lookup(selector->by_name, symbol), module, symbol,
		          reach, verdict);
		try_globs(selector, g_hash_table_lookup(selector->by_name, plain), module, symbol,
		          reach, verdict);
	}
	verdict->is_included = verdict->is_implied || verdict->last_function > 0;
	verdict->is_excluded = selector->no_functions || verdict->last_excluded > 0;
}

void verdict_apply(const struct verdict *verdict, struct function *function)
{
	function->values = verdict->values;
	function->slow_ns = verdict->slow_ns;
	function->wants_stack = verdict->wants_stack;
	function->is_wanted = verdict->is_wanted;
	function->is_measured = verdict->is_measured;
	function->is_unrecorded = verdict->is_measured && !verdict_records(verdict);
	function->globs = verdict->globs;
}

bool selector_is_empty(const struct selector *selector)
{
	return !selector->selects_all && selector->globs->len == 0;
}

bool selector_opens(struct selector *selector, const struct module *module)
{
	bool is_named = false;

	for (guint i = 0; i < selector->globs->len; i++) {
		struct glob *glob = &g_array_index(selector->globs, struct glob, i);

		if (glob->role == GLOB_LIBRARY && matches_module(glob->name, module))
			is_named = glob->has_matched = true;
	}
	return is_named;
}

bool selector_points_into(const struct selector *selector, const struct module *module)
{
	for (guint i = 0; i < selector->globs->len; i++) {
		const struct glob *glob = &g_array_index(selector->globs, struct glob, i);

		bool is_offset = g_str_has_prefix(glob->name, module->name) &&
		                 g_str_has_prefix(glob->name + strlen(module->name), "+0x");

		if (selects(glob) &&
		    reaches(glob, module, is_offset ? REACH_EXPORTED : REACH_HIDDEN))
			return true;
	}
	return false;
}
