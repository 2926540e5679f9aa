#include "plan/arguments/prototype.h"

#include "base/error.h"

static const struct type_name {
	const char *names; /* each between spaces */
	enum pwire_type type;
	uint8_t size;
} type_names[] = {
	/* Of several words, as in "long int", the one that is listed first counts. */
	{ " string ", PWIRE_TYPE_STRING, sizeof(char *) },
	{ " pointer ", PWIRE_TYPE_POINTER, sizeof(void *) },
	{ " bool _bool ", PWIRE_TYPE_BOOL, 1 },
	{ " float ", PWIRE_TYPE_FLOAT, sizeof(float) },
	{ " char int8_t ", PWIRE_TYPE_SIGNED, 1 },
	{ " short int16_t ", PWIRE_TYPE_SIGNED, 2 },
	{ " long int64_t ssize_t off_t time_t intptr_t ptrdiff_t ", PWIRE_TYPE_SIGNED, 8 },
	{ " double ", PWIRE_TYPE_DOUBLE, sizeof(double) },
	{ " int signed int32_t pid_t ", PWIRE_TYPE_SIGNED, 4 },
	{ " uint8_t ", PWIRE_TYPE_UNSIGNED, 1 },
	{ " uint16_t ", PWIRE_TYPE_UNSIGNED, 2 },
	{ " unsigned uint32_t mode_t uid_t gid_t ", PWIRE_TYPE_UNSIGNED, 4 },
	{ " uint64_t size_t uintptr_t ", PWIRE_TYPE_UNSIGNED, 8 },
	{ " void ", PWIRE_TYPE_NONE, 0 },
};

static const struct type_name *type_called(const char *word)
{
	g_autofree char *lower = g_ascii_strdown(word, -1);
	g_autofree char *sought = g_strconcat(" ", lower, " ", NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(type_names); i++)
		if (strstr(type_names[i].names, sought))
			return &type_names[i];
	return NULL;
}

/* What the words of one declaration have said. */
struct declaration {
	const struct type_name *type;
	bool is_unsigned, is_real;
	unsigned stars, strangers; /* words that are no type's */
	const char *name;
};

static struct declaration read_words(char **words)
{
	struct declaration said = { 0 };

	for (; *words; words++) {
		const struct type_name *type = said.stars ? NULL : type_called(*words);

		if (!**words || g_str_equal(*words, "const"))
			continue;
		said.name = type || **words == '*' ? NULL : *words;
		said.stars += **words == '*';
		said.strangers += said.name != NULL;
		said.is_unsigned |= g_ascii_strcasecmp(*words, "unsigned") == 0;
		said.is_real |= type && type->type == PWIRE_TYPE_DOUBLE;
		if (type && (!said.type || type < said.type))
			said.type = type;
	}
	return said;
}

static bool shape_of_declaration(struct declaration said, struct shape *shape)
{
	struct type_name type = said.type ? *said.type : (struct type_name){ 0 };
	bool is_char = type.type == PWIRE_TYPE_SIGNED && type.size == 1 && !said.is_unsigned;

	if (said.stars)
		type = type_names[is_char && said.stars == 1 ? 0 : 1];
	else if (!said.type || said.strangers > (said.name != NULL) ||
	         said.is_real != (type.type == PWIRE_TYPE_DOUBLE))
		return false;
	if (said.is_unsigned && type.type == PWIRE_TYPE_SIGNED)
		type.type = PWIRE_TYPE_UNSIGNED;
	shape->layout.size = type.size;
	if (type.size)
		shape_add_scalar(shape, "", type.type, 0, type.size);
	return true;
}

/* Takes the result if `index` is negative. */
static bool add_declaration(const char *text, int index, struct passing *passing,
                            struct field_list *list, GError **error)
{
	g_auto(GStrv) around_stars = g_strsplit(text, "*", -1);
	g_autofree char *spaced = g_strjoinv(" * ", around_stars);
	g_auto(GStrv) words = g_strsplit_set(spaced, " \t\n", -1);
	g_autofree char *numbered = g_strdup_printf("arg%d", index);
	struct declaration said = read_words(words);
	AUTO_SHAPE shape = { 0 };

	if (g_strcmp0(said.name, "...") == 0)
		return true;
	if (strpbrk(text, "()[]&") || !shape_of_declaration(said, &shape))
		return fail(error, ERROR_USAGE,
		            "'%s' is no type that --args knows; use int, long, size_t, double, "
		            "char *, void * or the like",
		            text);

	struct placement placement =
		(index < 0 ? pass_result : pass_argument)(passing, &shape.layout);

	field_list_add(list, index < 0 ? RESULT_NAME : said.name ?: numbered, &shape, &placement);
	return true;
}

/* Turns `char text[size]` into `char *text`, and returns "size"; or else NULL. */
static char *take_length_name(char **declaration)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"^(.*\\bchar)\\s+(\\w+)\\s*\\[\\s*(\\w+)\\s*\\]$", *declaration, G_REGEX_RAW, 0);

	if (g_strv_length(parts) < 4)
		return NULL;
	g_free(*declaration);
	*declaration = g_strdup_printf("%s *%s", parts[1], parts[2]);
	return g_strdup(parts[3]);
}

static bool set_length(struct field_list *list, size_t text, const char *name, GError **error)
{
	int length = event_type_find_field(list->type, name);

	if (length < 0 || list->type->fields[text].type != PWIRE_TYPE_STRING ||
	    list->type->fields[length].type > PWIRE_TYPE_SIGNED || list->items[length].bits != 64)
		return fail(error, ERROR_USAGE,
		            "a text's length must be a size_t, as in '(char text[n], size_t n)'");
	list->type->fields[text].type = PWIRE_TYPE_TEXT;
	list->items[text].form = CAPTURE_TEXT;
	list->items[text].operand = list->items[length].at;
	return true;
}

static bool add_arguments(char **declarations, struct passing *passing, struct field_list *list,
                          GError **error)
{
	g_autoptr(GPtrArray) lengths = g_ptr_array_new_with_free_func(g_free); /* by field */

	for (int i = 0; declarations[i]; i++) {
		g_autofree char *length = strchr(g_strstrip(declarations[i]), '[')
		                                  ? take_length_name(&declarations[i])
		                                  : NULL;

		if (!add_declaration(declarations[i], i, passing, list, error))
			return false;
		if (lengths->len < list->type->field_count)
			g_ptr_array_add(lengths, g_steal_pointer(&length));
	}
	for (guint i = 0; i < lengths->len; i++)
		if (lengths->pdata[i] && !set_length(list, i, lengths->pdata[i], error))
			return false;
	return true;
}

bool signature_from_prototype(const char *prototype, struct signature *signature, GError **error)
{
	const char *end = strrchr(prototype, ')') ?: prototype + strlen(prototype);
	g_autofree char *inside = g_strndup(prototype + 1, end - prototype - 1);
	g_auto(GStrv) declarations = g_strsplit(g_strstrip(inside), ",", -1);
	g_autofree char *after = g_strstrip(g_strdup(end + (*end != 0)));
	struct passing passing = { 0 };

	if (!*end || (*after && !g_str_has_prefix(after, "->")))
		return fail(error, ERROR_USAGE,
		            "give --args its types as in 'parse(char *text, int) -> long'");
	if (g_strv_length(declarations) > PWIRE_MAX_FIELDS)
		return fail(error, ERROR_USAGE, "--args shows at most %d arguments",
		            PWIRE_MAX_FIELDS);
	if (*after &&
	    !add_declaration(g_strchug(after + 2), -1, &passing, &signature->result, error))
		return false;
	return add_arguments(declarations, &passing, &signature->arguments, error);
}
