/* names.h: a trace's function names, each escaped once for a view that prints it many times. */
#pragma once

#include "trace/trace.h"

struct name {
	const char *text;
	size_t size;
};

struct names {
	struct trace *trace;
	void (*escape)(GString *out, const char *text);
	struct name by_function[];
};

/* Free it with g_free(); the texts last as long as the trace. */
static inline struct names *names_new(struct trace *trace,
                                      void (*escape)(GString *out, const char *text))
{
	struct names *names =
		g_malloc0(sizeof(*names) + trace->functions->len * sizeof(struct name));

	names->trace = trace;
	names->escape = escape;
	return names;
}

void names_fill(struct names *names, uint32_t function);

static inline struct name names_get(struct names *names, uint32_t function)
{
	if (G_UNLIKELY(!names->by_function[function].text))
		names_fill(names, function);
	return names->by_function[function];
}
