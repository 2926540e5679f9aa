/*
 * output.h: where a view's text goes. Append to `text`, and end each line with output_end_line().
 * A terminal gets colour, unless NO_COLOR is set, and on standard output a pager.
 * After a failed write the rest is discarded; output_finish() reports it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/auto.h"
#include "base/text.h"

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_NOTICE,
	STYLE_ALERT,
};

struct output {
	GString *text;
	bool has_colour;
	int error; /* errno; once set, a long view may as well stop */

	int fd;
	bool wants_pager;
	FILE *pager;
};

enum {
	OUTPUT_IN_MEMORY = -1 /* for `fd`: all stays in `text` */
};

struct output *output_new(int fd);
void output_free(struct output *out);
DEFINE_AUTO(output)

void output_flush(struct output *out);

/* Writes what is left and waits for the pager. A reader that has left is no error. */
bool output_finish(struct output *out, GError **error);

void output_escape_sequence(struct output *out, enum style style);

/* Holds until the next call. */
static inline void output_style(struct output *out, enum style style)
{
	if (out->has_colour)
		output_escape_sequence(out, style);
}

/* For our own words only: foreign text goes through base/escape.h. */
static inline void output_text(struct output *out, const char *text)
{
	text_append(out->text, text, strlen(text));
}

static inline void output_spaces(struct output *out, size_t count)
{
	text_commit(out->text, (char *)memset(text_reserve(out->text, count), ' ', count) + count);
}

static inline void output_end_line(struct output *out)
{
	output_text(out, "\n");
	if (out->text->len >= 60 << 10)
		output_flush(out);
}
