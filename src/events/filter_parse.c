#include <string.h>

#include "base/error.h"
#include "events/filter_tree.h"

enum {
	MAX_NESTING = 64
};

struct parser {
	struct filter *filter;
	const char *at;
	unsigned nesting;
	GError **error;
};

bool fail_at(GError **error, const char *text, const char *at, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return fail(error, ERROR_USAGE, "%s, at column %td: %.*sHERE --> %s", cause, at - text + 1,
	            (int)(at - text), text, at);
}

static bool expected(struct parser *parser, const char *what)
{
	return fail_at(parser->error, parser->filter->text, parser->at, "expected %s", what);
}

static void skip_spaces(struct parser *parser)
{
	while (g_ascii_isspace(*parser->at))
		parser->at++;
}

static bool accept(struct parser *parser, const char *token)
{
	size_t size = strlen(token);

	if (g_ascii_strncasecmp(parser->at, token, size) != 0 ||
	    (g_ascii_isalpha(*token) && strspn(parser->at, NAME_LETTERS) > size))
		return false;
	parser->at += size;
	skip_spaces(parser);
	return true;
}

static const char *keep(struct filter *filter, char *text)
{
	g_ptr_array_add(filter->strings, text);
	return text;
}

static const char *take_word(struct parser *parser, const char *letters)
{
	const char *word = keep(parser->filter, g_strndup(parser->at, strspn(parser->at, letters)));

	parser->at += strlen(word);
	skip_spaces(parser);
	return word;
}

/* A backslash escapes the quote or itself; any other is left for the glob. */
static bool take_quoted(struct parser *parser, struct node *node)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char quote = *parser->at, *at = parser->at + 1;

	for (; *at && *at != quote; at++) {
		at += *at == '\\' && (at[1] == quote || at[1] == '\\');
		g_string_append_c(text, *at);
	}
	if (!*at)
		return expected(parser, "this quote to be closed");
	node->literal = keep(parser->filter, g_strdup(text->str));
	node->is_quoted = true;
	parser->at = at + 1;
	skip_spaces(parser);
	return true;
}

static bool take_literal(struct parser *parser, struct node *node)
{
	node->literal_at = parser->at;
	if (*parser->at == '"' || *parser->at == '\'')
		return take_quoted(parser, node);
	node->literal = take_word(parser, NAME_LETTERS "+-.*?/:");
	return *node->literal || expected(parser, "a number, a name or a quoted string");
}

static enum test take_test(struct parser *parser)
{
	static const struct {
		const char *token;
		enum test test;
	} tests[] = {
		{ "==", TEST_EQUAL },      { "=", TEST_EQUAL },     { "!=", TEST_UNEQUAL },
		{ "<=", TEST_AT_MOST },    { ">=", TEST_AT_LEAST }, { "<", TEST_BELOW },
		{ ">", TEST_ABOVE },       { "~", TEST_MATCHES },   { "&", TEST_HAS_BITS },
		{ "!~", TEST_MISMATCHES },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(tests) && !g_str_has_prefix(parser->at, "&&"); i++)
		if (accept(parser, tests[i].token))
			return tests[i].test;
	return TEST_IS_SET;
}

static bool take_comparison(struct parser *parser)
{
	struct node node = { .size = 1, .field_at = parser->at };

	if (!g_ascii_isalpha(*parser->at) && *parser->at != '_')
		return expected(parser, "the name of a field");
	node.field_name = take_word(parser, NAME_LETTERS ".");
	node.test_at = parser->at;
	node.test = take_test(parser);
	if (node.test != TEST_IS_SET && !take_literal(parser, &node))
		return false;
	g_array_append_val(parser->filter->nodes, node);
	return true;
}

static bool take_operands(struct parser *parser, enum test test);

static bool take_operand(struct parser *parser)
{
	if (accept(parser, "!") || accept(parser, "not"))
		return take_operands(parser, TEST_NOT);
	if (!accept(parser, "("))
		return take_comparison(parser);
	return take_operands(parser, TEST_ANY) && (accept(parser, ")") || expected(parser, "')'"));
}

static bool take_joint(struct parser *parser, enum test test)
{
	if (test == TEST_ANY)
		return accept(parser, "||") || accept(parser, "or");
	return test == TEST_ALL && (accept(parser, "&&") || accept(parser, "and"));
}

static bool take_operands(struct parser *parser, enum test test)
{
	GArray *nodes = parser->filter->nodes;
	guint first = nodes->len;

	if (parser->nesting++ == MAX_NESTING)
		return expected(parser, "less nesting");
	g_array_append_val(nodes, (struct node){ .test = test });
	do {
		if (!(test == TEST_ANY ? take_operands(parser, TEST_ALL) : take_operand(parser)))
			return false;
	} while (take_joint(parser, test));
	g_array_index(nodes, struct node, first).size = nodes->len - first;
	parser->nesting--;
	return true;
}

struct filter *filter_parse(const char *text, size_t offset, GError **error)
{
	AUTO(filter) filter = g_new(struct filter, 1);

	filter->nodes = g_array_new(false, false, sizeof(struct node));
	filter->strings = g_ptr_array_new_with_free_func(g_free);
	filter->text = keep(filter, g_strdup(text));

	struct parser parser = { filter, filter->text + offset, 0, error };

	skip_spaces(&parser);
	if (!take_operands(&parser, TEST_ANY) ||
	    (*parser.at && !expected(&parser, "a comparison, '&&', '||' or the end")))
		return NULL;
	return g_steal_pointer(&filter);
}
