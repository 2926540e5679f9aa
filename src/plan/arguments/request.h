/* request.h: one --args option: GLOB [(TYPE [NAME], ...) [-> TYPE]] [if FILTER]. */
#pragma once

#include "events/filter.h"
#include "plan/arguments/signature.h"

struct value_request {
	char *text, *glob;
	char *prototype;       /* from the "(" on; or NULL */
	bool filters_result;   /* so a call is judged when it returns */
	struct filter *filter; /* or NULL */

	/* What has become of it so far. */
	bool is_asked, is_answered, has_bound;
	GError *misfit;
};

struct value_request *value_request_parse(const char *text, GError **error);
void value_request_free(struct value_request *request);
DEFINE_AUTO(value_request)

/* Its filter, for the arguments; or with `filters_result`, for the result and then those. */
struct filter *value_request_bind(const struct value_request *request,
                                  const struct signature *signature, GError **error);
