/*
 * margin.h: the left of each line of the call graph: time, duration, thread and indent.
 * Private to call_graph.c.
 */
#pragma once

#include "present/replay.h"
#include "present/terminal.h"

#define NO_DURATION UINT64_MAX

enum {
	TIME_WIDTH = 14,
	DURATION_WIDTH = 10,
	TID_WIDTH = 7,
	MARGIN_MAX = 96 + INDENT_MAX,
};

/* Where a line stands. */
struct margin {
	const struct trace_thread *thread;
	uint64_t time_ns;
	uint32_t level;
};

/* All but `replay` start as zeros. */
struct margins {
	const struct replay *replay;
	const struct trace_thread *labelled;
	char label[sizeof(" 2147483647 | ")];
	size_t label_size;
};

void margin_print_heading(const struct replay *replay);

/* For margin_start_line(). */
void margin_print_time(struct margins *margins, uint64_t time_ns);
void margin_print_duration(struct output *out, uint64_t ns);
void margin_label_thread(struct margins *margins, const struct trace_thread *thread);

/* Nearly every duration is below 1 us, and has no need of format_time(). */
static inline void margin_print_short_duration(struct output *out, unsigned ns)
{
	static const char blank[] = "          ns";
	char *end = mempcpy(text_reserve(out->text, sizeof(blank)), blank, sizeof(blank) - 1);
	char *units = end - sizeof(" ns");

	units[-2] = ns >= 100 ? '0' + ns / 100 : ' ';
	units[-1] = ns >= 10 ? '0' + ns / 10 % 10 : ' ';
	units[0] = '0' + ns % 10;
	text_commit(out->text, end);
}

ALWAYS_INLINE void margin_start_line(struct margins *margins, struct margin margin,
                                     uint64_t duration_ns)
{
	struct output *out = margins->replay->out;

	if (G_UNLIKELY(out->error))
		cursor_stop(margins->replay->cursor);
	if (margins->replay->shows_times)
		margin_print_time(margins, margin.time_ns);
	if (duration_ns < 1000)
		margin_print_short_duration(out, duration_ns);
	else if (duration_ns != NO_DURATION)
		margin_print_duration(out, duration_ns);
	else if (!margins->replay->shows_returns)
		output_spaces(out, 2 + DURATION_WIDTH);
	if (margin.thread != margins->labelled)
		margin_label_thread(margins, margin.thread);

	char *at =
		memcpy(text_reserve(out->text, MARGIN_MAX), margins->label, sizeof(margins->label));

	text_commit(out->text, put_indent(at + margins->label_size, margin.level));
}
