#include "present/summary.h"

#include "base/units.h"
#include "present/deaths.h"

/* As it could be typed into a shell. */
static char *command_line(const struct trace *trace)
{
	GString *line = g_string_new(NULL);

	for (size_t i = 0; i < trace->arguments->len; i++) {
		const char *word = trace->arguments->pdata[i];
		size_t plain = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_");
		g_autofree char *quoted = plain && !word[plain] ? NULL : g_shell_quote(word);

		g_string_append_printf(line, "%s%s", i ? " " : "", quoted ?: word);
	}
	return g_string_free(line, false);
}

static char *start_date(const struct trace *trace)
{
	g_autoptr(GDateTime) date =
		g_date_time_new_from_unix_utc(trace->start_epoch_ns / SECOND_NS);

	return trace->start_epoch_ns && date ? g_date_time_format_iso8601(date) : NULL;
}

static void print_session(struct document *document, const struct trace *trace)
{
	g_autofree char *command = command_line(trace), *date = start_date(trace);
	uint64_t cost_ps = trace->probe_cost_ps;
	g_autofree char *cost = cost_ps ? g_strdup_printf("%.1f ns", cost_ps / 1e3) : NULL;

	document_fact(document, "command", "Command", TEXT_CELL(command));
	document_fact(document, "started", "Started", TEXT_CELL(date));
	document_fact(document, "start_ns", NULL, NUMBER_CELL(trace->start_ns));
	document_fact(document, "duration_ns", "Duration",
	              TIME_CELL(trace->end_ns - trace->start_ns));
	document_fact(document, "recorder_version", "Recorder", TEXT_CELL(trace->recorder_version));
	document_fact(document, "format_version", "Format version", NUMBER_CELL(trace->version));
	document_fact(document, "size_bytes", "Size", SIZE_CELL(trace->size));
	document_fact(document, "clock", "Clock",
	              TEXT_CELL(trace->clock == TRACE_CLOCK_TICK ? "tick" : "exact"));
	document_fact(document, "probe_cost_ps", NULL, cost ? NUMBER_CELL(cost_ps) : NULL_CELL);
	document_fact(document, NULL, "Cost of a probe", TEXT_CELL(cost));
}

static void print_patching(struct document *document, const struct trace_patching *sites)
{
	document_fact(document, "sites_found", "Sites found", COUNT_CELL(sites->found));
	document_fact(document, "sites_patched", "Sites patched", COUNT_CELL(sites->patched));
	document_fact(document, "sites_skipped", "Sites skipped", COUNT_CELL(sites->skipped));
	document_fact(document, "sites_unreadable", "Sites unreadable",
	              COUNT_CELL(sites->unreadable));
	document_fact(document, "sites_unexpected", "Sites unexpected",
	              COUNT_CELL(sites->unexpected));
	document_fact(document, "sites_unwritable", "Sites unwritable",
	              COUNT_CELL(sites->unwritable));
	document_fact(document, "patching_ns", "Patching took", TIME_CELL(sites->ns));
}

static void print_processes(struct document *document, const struct trace *trace)
{
	static const struct heading headings[] = {
		{ "pid", "Process" },    { "parent_pid", "Parent" }, { "path", "Program" },
		{ "exit_status", NULL }, { "signal", NULL },         { NULL, "End" },
	};

	document_table(document, "processes", headings, G_N_ELEMENTS(headings));
	for (uint32_t id = 0; id < trace->processes->len; id++) {
		const struct trace_process *process = trace_process(trace, id);
		g_autofree char *end = describe_exit(process);
		bool has_status = process->has_exited && !was_killed(process);
		const struct cell cells[] = {
			NUMBER_CELL(process->pid),
			NUMBER_CELL(process->parent_pid),
			TEXT_CELL(process->path),
			has_status ? NUMBER_CELL(WEXITSTATUS(process->wait_status)) : NULL_CELL,
			was_killed(process) ? NUMBER_CELL(WTERMSIG(process->wait_status))
					    : NULL_CELL,
			TEXT_CELL(end),
		};

		document_row(document, cells);
	}
}

static void print_threads(struct document *document, const struct trace *trace,
                          const struct census *census)
{
	static const struct heading headings[] = {
		{ "pid", "Process" },
		{ "tid", "Thread" },
		{ "calls", "Calls" },
		{ "name", "Name" },
	};

	document_table(document, "threads", headings, G_N_ELEMENTS(headings));
	for (uint32_t id = 0; id < trace->threads->len; id++) {
		const struct trace_thread *thread = trace_thread(trace, id);

		document_row(document,
		             (struct cell[]){ NUMBER_CELL(thread->pid), NUMBER_CELL(thread->tid),
		                              COUNT_CELL(census->calls_by_thread[id]),
		                              TEXT_CELL(thread->name) });
	}
}

static void print_modules(struct document *document, const struct trace *trace)
{
	static const struct heading headings[] = {
		{ "name", "Module" },
		{ "build_id", "Build id" },
		{ "path", "Path" },
	};

	document_table(document, "modules", headings, G_N_ELEMENTS(headings));
	for (uint32_t id = 0; id < trace->modules->len; id++) {
		const struct trace_module *module = trace_module(trace, id);

		document_row(document,
		             (struct cell[]){ TEXT_CELL(module->name), TEXT_CELL(module->build_id),
		                              TEXT_CELL(module->path) });
	}
}

static void print_sentences(struct document *document, const char *key, const char *title,
                            const GPtrArray *sentences)
{
	document_table(document, key, &(struct heading){ "text", title }, 1);
	for (size_t i = 0; i < sentences->len; i++)
		document_row(document, &TEXT_CELL(sentences->pdata[i]));
}

void print_summary(struct document *document, const struct trace *trace,
                   const struct census *census)
{
	print_session(document, trace);
	document_fact(document, "complete", "Complete", FLAG_CELL(trace_is_complete(trace)));
	document_fact(document, "calls", "Calls", COUNT_CELL(census->calls));
	document_fact(document, "lost_events", "Lost events", COUNT_CELL(census->lost_events));
	if (trace->has_waits)
		document_fact(document, "lost_switches", "Lost switches",
		              COUNT_CELL(trace->lost_switches));
	document_fact(document, "functions_called", "Functions called",
	              COUNT_CELL(census->functions_called));
	print_patching(document, &trace->patching);
	if (document_format(document) == FORMAT_CSV)
		return; /* It would hold the first table in place of the facts. */
	print_processes(document, trace);
	print_threads(document, trace, census);
	print_modules(document, trace);
	print_sentences(document, "notes", "Notes", trace->notes);
	print_sentences(document, "problems", "Problems", trace->problems);
}
