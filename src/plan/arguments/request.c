#include "plan/arguments/request.h"

#include "base/error.h"
#include "plan/arguments/prototype.h"

/* C++ names have parentheses of their own. */
static char *find_prototype(char *text)
{
	for (char *at = text; (at = strchr(at, '(')); at++) {
		bool is_operator = at - text >= 8 && g_str_has_prefix(at - 8, "operator()");

		if (!is_operator && !g_str_has_prefix(at, "(anonymous"))
			return at;
	}
	return NULL;
}

struct filter *value_request_bind(const struct value_request *request,
                                  const struct signature *signature, GError **error)
{
	const struct event_type *arguments = signature->arguments.type;

	return request->filters_result
	               ? filter_bind_both(request->filter, signature->result.type, arguments, error)
	               : filter_bind(request->filter, arguments, error);
}

static bool check_prototype(const struct value_request *request, GError **error)
{
	AUTO(event_type) arguments = event_type_new(KIND_ARGUMENTS, request->glob);
	AUTO(event_type) result = event_type_new(KIND_RESULT, request->glob);
	struct signature signature = { { .type = arguments }, { .type = result } };

	if (!signature_from_prototype(request->prototype, &signature, error))
		return false;

	AUTO(filter)
	bound = request->filter ? value_request_bind(request, &signature, error) : NULL;

	return bound || !request->filter;
}

struct value_request *value_request_parse(const char *text, GError **error)
{
	AUTO(value_request) request = g_new0(struct value_request, 1);
	char *condition = strcasestr(request->glob = g_strdup(text), " if ");

	request->text = g_strdup(text);
	if (condition) {
		*condition = 0;
		request->filter = filter_parse(request->text,
		                               condition - request->glob + strlen(" if"), error);
		if (!request->filter)
			return NULL;
		request->filters_result = filter_mentions(request->filter, RESULT_NAME);
	}

	char *prototype = find_prototype(request->glob);

	request->prototype = g_strdup(prototype);
	if (prototype)
		*prototype = 0;
	if (!*g_strstrip(request->glob)) {
		fail(error, ERROR_USAGE, "--args needs a function, as in --args 'parse_*'");
		return NULL;
	}
	return !prototype || check_prototype(request, error) ? g_steal_pointer(&request) : NULL;
}

void value_request_free(struct value_request *request)
{
	g_clear_pointer(&request->filter, filter_free);
	g_clear_error(&request->misfit);
	g_free(request->prototype);
	g_free(request->glob);
	g_free(request->text);
	g_free(request);
}
