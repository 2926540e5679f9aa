#include "present/names.h"

void names_fill(struct names *names, uint32_t function)
{
	g_autoptr(GString) text = g_string_new(NULL);

	names->escape(text, trace_function_name(names->trace, function));
	names->by_function[function] =
		(struct name){ g_string_chunk_insert(names->trace->strings, text->str), text->len };
}
