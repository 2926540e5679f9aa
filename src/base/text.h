/* text.h: appending to a GString without a call, for output that runs to millions of lines. */
#pragma once

#include <glib.h>
#include <string.h>

/* Room for `size` more bytes; say how far it was filled with text_commit(). */
static inline char *text_reserve(GString *text, size_t size)
{
	size_t length = text->len;

	if (G_UNLIKELY(length + size >= text->allocated_len))
		g_string_truncate(g_string_set_size(text, length + size), length);
	return text->str + length;
}

static inline void text_commit(GString *text, char *end)
{
	*end = '\0';
	text->len = end - text->str;
}

static inline void text_append(GString *text, const char *bytes, size_t size)
{
	text_commit(text, mempcpy(text_reserve(text, size), bytes, size));
}
