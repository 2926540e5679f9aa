#include "present/margin.h"

#include "base/units.h"

enum {
	SLOW_NS = 10000,
	VERY_SLOW_NS = 1000000,
};

/* As the kernel's function_graph tracer marks them: by powers of ten, from 10 us. */
static char slowness_mark(uint64_t ns)
{
	const char *mark = " +!#*@$";

	for (uint64_t limit = SLOW_NS; ns >= limit && mark[1]; limit *= 10)
		mark++;
	return *mark;
}

void margin_print_time(struct margins *margins, uint64_t time_ns)
{
	struct output *out = margins->replay->out;
	uint64_t ns = time_ns - margins->replay->trace->start_ns;
	char text[DECIMAL_MAX + 16];
	char *point = put_decimal(text, ns / SECOND_NS);
	char *end = put_decimal(point, SECOND_NS + ns % SECOND_NS);

	*point = '.';
	*end++ = ' ';
	output_spaces(out, TIME_WIDTH + 1 - MIN(end - text, TIME_WIDTH + 1));
	text_append(out->text, text, end - text);
}

void margin_print_duration(struct output *out, uint64_t ns)
{
	struct unit_text duration = format_time(ns);

	if (ns >= SLOW_NS)
		output_style(out, ns >= VERY_SLOW_NS ? STYLE_ALERT : STYLE_NOTICE);

	char *at = memset(text_reserve(out->text, 2 + sizeof(duration)), ' ', 2 + DURATION_WIDTH);

	*at = slowness_mark(ns);
	at += 2 + DURATION_WIDTH - MIN(duration.length, DURATION_WIDTH);
	text_commit(out->text, mempcpy(at, duration.text, duration.length));
	if (ns >= SLOW_NS)
		output_style(out, STYLE_PLAIN);
}

void margin_label_thread(struct margins *margins, const struct trace_thread *thread)
{
	char digits[DECIMAL_MAX];
	size_t count = put_decimal(digits, thread->tid) - digits;
	char *at = memset(margins->label, ' ', sizeof(margins->label));

	at = mempcpy(at + 1 + TID_WIDTH - MIN(count, TID_WIDTH), digits, count);
	at[1] = '|';
	margins->label_size = at + 3 - margins->label;
	margins->labelled = thread;
}

void margin_print_heading(const struct replay *replay)
{
	output_style(replay->out, STYLE_HEADING);
	if (replay->shows_times)
		g_string_append_printf(replay->out->text, "%*s ", TIME_WIDTH, "Time (s)");
	if (!replay->shows_returns)
		g_string_append_printf(replay->out->text, "  %*s", DURATION_WIDTH, "Duration");
	g_string_append_printf(replay->out->text, " %*s | %s", TID_WIDTH, "Thread",
	                       replay->shows_returns ? "Return" : "Call");
	output_style(replay->out, STYLE_PLAIN);
	output_end_line(replay->out);
}
