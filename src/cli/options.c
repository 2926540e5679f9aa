#include "cli/options.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/help.h"
#include "session/tasks.h"

struct options {
	const struct command *command;
	GArray *specs;
	GPtrArray *operands;
	bool wants_help;
	bool wants_json;
};

struct options *options_new(const struct command *command)
{
	struct options *options = g_new0(struct options, 1);

	options->command = command;
	options->specs = g_array_new(true, false, sizeof(struct option_spec));
	options->operands = g_ptr_array_new();
	return options;
}

void options_free(struct options *options)
{
	g_array_unref(options->specs);
	g_ptr_array_unref(options->operands);
	g_free(options);
}

void options_add(struct options *options, const struct option_spec *specs)
{
	for (; specs->name; specs++)
		g_array_append_vals(options->specs, specs, 1);
}

static const struct option_spec *first_spec(const struct options *options)
{
	return &g_array_index(options->specs, struct option_spec, 0);
}

/* `word` is "--name" or starts with "-l". */
static const struct option_spec *find_spec(const struct options *options, const char *word)
{
	for (const struct option_spec *spec = first_spec(options); spec->name; spec++)
		if (word[1] == '-' ? g_str_equal(word + 2, spec->name) : word[1] == spec->letter)
			return spec;
	return NULL;
}

static bool parse_choice(const char *text, const char *choices, unsigned *choice, GError **error)
{
	g_auto(GStrv) words = g_strsplit(choices, "|", -1);

	for (unsigned i = 0; words[i]; i++) {
		if (g_ascii_strcasecmp(text, words[i]) == 0) {
			*choice = i;
			return true;
		}
	}
	return fail(error, ERROR_USAGE, "'%s' is not one of %s", text, choices);
}

static void append_to_list(GStrv *list, const char *text)
{
	size_t length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(text);
	(*list)[length + 1] = NULL;
}

static bool parse_pid(const char *text, pid_t *pid, GError **error)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, PID_LIMIT - 1, &number, NULL))
		return fail(error, ERROR_USAGE,
		            "'%s' is not the id of one process; 'pidof -s NAME' prints one", text);

	pid_t leader = task_status((struct task){ number, number }, "Tgid");

	*pid = leader > 0 ? leader : (pid_t)number;
	return true;
}

static bool store(const struct option_spec *spec, const char *text, GError **error)
{
	switch (spec->kind) {
	case OPTION_FLAG:
		*(bool *)spec->target = true;
		break;
	case OPTION_TEXT:
		*(const char **)spec->target = g_intern_string(text);
		break;
	case OPTION_LIST:
		append_to_list(spec->target, text);
		break;
	case OPTION_COUNT:
		return parse_count(text, spec->target, error);
	case OPTION_TIME:
		return parse_time(text, spec->target, error);
	case OPTION_SIZE:
		return parse_size(text, spec->target, error);
	case OPTION_PID:
		return parse_pid(text, spec->target, error);
	case OPTION_CHOICE:
		return parse_choice(text, spec->value, spec->target, error);
	}
	return true;
}

/* The name of a file or of a thread may well end in a space. */
static bool is_verbatim(const struct option_spec *spec)
{
	return !spec->value || strstr(spec->value, "FILE") || strstr(spec->value, "NAME") ||
	       g_str_equal(spec->value, "OUT");
}

static gboolean on_option(const char *name, const char *text, void *options, GError **error)
{
	const struct option_spec *spec = find_spec(options, name);
	g_autofree char *trimmed = is_verbatim(spec) ? NULL : g_strstrip(g_strdup(text));

	if (store(spec, trimmed ?: text, error))
		return true;
	g_prefix_error(error, "%s: ", name);
	return false;
}

static GOptionContext *new_context(struct options *options)
{
	GOptionContext *context = g_option_context_new(NULL);
	GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);

	for (const struct option_spec *spec = first_spec(options); spec->name; spec++) {
		/* As a file name, a value keeps its bytes in any locale. */
		int flags = spec->value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
		GOptionEntry entries[2] = { { spec->name, spec->letter, flags,
			                      G_OPTION_ARG_CALLBACK, on_option, spec->help,
			                      spec->value } };

		g_option_group_add_entries(group, entries);
	}
	g_option_context_set_main_group(context, group);
	g_option_context_set_help_enabled(context, false);
	return context;
}

/* GLib would take "--heap=no" for "--heap". */
static bool check_flag(const struct options *options, const char *word, GError **error)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "="));
	const struct option_spec *spec = find_spec(options, name);

	return !spec || spec->value || g_str_equal(name, word) ||
	       fail(error, ERROR_USAGE, "%s: that option takes no value", word);
}

/*
 * Puts the operands aside and collects the rest for GLib, which would take "-p123" for four options
 * and would leave some "--" among the operands.
 */
static bool separate_operands(struct options *options, char **words, GStrvBuilder *rest,
                              GError **error)
{
	bool has_ended = false;

	g_strv_builder_add(rest, "probewire");
	for (; *words; words++) {
		char *word = *words;

		if (has_ended || word[0] != '-' || !word[1]) {
			g_ptr_array_add(options->operands, word);
			has_ended |= options->command->runs_program;
			continue;
		}
		if (!check_flag(options, word, error))
			return false;
		has_ended = g_str_equal(word, "--");

		const struct option_spec *spec = find_spec(options, word);
		bool has_value = spec && spec->value;

		if (has_value && word[1] != '-' && word[2])
			g_strv_builder_add_many(rest, (char[]){ '-', word[1], 0 }, word + 2, NULL);
		else if (has_value && words[1])
			g_strv_builder_add_many(rest, word, *++words, NULL);
		else if (!has_ended)
			g_strv_builder_add(rest, word);
	}
	g_ptr_array_add(options->operands, NULL);
	return true;
}

static bool take_words(struct options *options, char **words, GError **error)
{
	g_autoptr(GOptionContext) context = new_context(options);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!separate_operands(options, words, builder, error))
		return false;

	g_auto(GStrv) rest = g_strv_builder_end(builder);

	return g_option_context_parse_strv(context, &rest, error);
}

char **options_parse(struct options *options, char **words, GError **error)
{
	const struct option_spec help[3] = {
		{ "help", 'h', OPTION_FLAG, &options->wants_help, NULL, "Show this help" },
		{ "help-json", 0, OPTION_FLAG, &options->wants_json, NULL, NULL },
	};

	options_add(options, help);

	g_autoptr(GError) cause = NULL;
	const char *name = options->command->name;

	if (!take_words(options, words, &cause)) {
		fail(error, ERROR_USAGE, "%c%s; see 'probewire %s%s--help'",
		     g_ascii_tolower(cause->message[0]), cause->message + 1, name ?: "",
		     name ? " " : "");
		return NULL;
	}
	if (options->wants_json)
		print_help_as_json(first_spec(options));
	else if (options->wants_help)
		print_help(options->command, first_spec(options));
	if (options->wants_json || options->wants_help)
		exit(EXIT_SUCCESS);
	return (char **)options->operands->pdata;
}

bool option_check_least(uint64_t *value, uint64_t least, const char *rule, GError **error)
{
	if (*value < least)
		return fail(error, ERROR_USAGE, "%s", rule);
	*value = *value == ABSENT ? 0 : *value;
	return true;
}
