#include "cli/heap.h"

#include <stdlib.h>

#include "analysis/heap/keepers.h"
#include "base/error.h"
#include "present/heap/report.h"
#include "present/progress.h"

#define UNCHOSEN (-1)

enum {
	DEFAULT_ROWS = 15
};

static bool print_heap(struct view *view, struct heap_query *query, struct heap_report report,
                       GError **error)
{
	struct cursor_options selection = scope_options(&view->scope, view->trace);

	query->threads = selection.threads;
	query->stacks = selection.stacks;
	query->on_progress = show_progress;

	AUTO(heap_summary) summary = heap_summarise(view->trace, query, error);

	scope_options_clear(&selection);
	if (!summary)
		return false;
	report.trace = view->trace;
	report.summary = summary;
	report.document = view->document;
	report.out = view->out;
	report.shows_live = summary->total.left[LEFT_LIVE].blocks > 0;
	print_heap_report(&report);
	return view_finish(view, summary->lost_events, error);
}

bool print_short_heap_report(struct view *view, GError **error)
{
	struct heap_report report = { .table = HEAP_OVERVIEW,
		                      .max_rows = DEFAULT_ROWS,
		                      .is_brief = true };

	return print_heap(view, &WHOLE_HEAP, report, error);
}

static GStrv load_suppressions(GStrv paths, GError **error)
{
	g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();

	for (; paths && *paths; paths++)
		if (!read_suppressions(*paths, patterns, error))
			return NULL;
	return g_strv_builder_end(patterns);
}

static bool check_pool(const struct trace *trace, struct heap_query *query, GError **error)
{
	if (!query->pool)
		return true;

	bool is_cache = g_ptr_array_find_with_equal_func(trace->heap.caches, query->pool,
	                                                 g_str_equal, NULL);

	query->kind = is_cache && query->kind != KIND_POOLS ? KIND_CACHES : KIND_POOLS;
	return query->kind == KIND_CACHES ||
	       g_ptr_array_find_with_equal_func(trace->heap.pools, query->pool, g_str_equal,
	                                        NULL) ||
	       fail(error, ERROR_FAILED, "%s has no pool '%s'; 'probewire heap --by %s' lists them",
	            trace->path, query->pool, trace->heap.has_kernel ? "cache" : "kind");
}

static bool check_table(const struct trace *trace, enum heap_table table, GError **error)
{
	return (table != HEAP_BY_CACHE && table != HEAP_BY_GFP) || trace->heap.has_kernel ||
	       fail(error, ERROR_FAILED,
	            "--by %s is for the kernel's allocations, and %s has none; record with "
	            "--kernel --heap",
	            table == HEAP_BY_GFP ? "gfp" : "cache", trace->path);
}

static int run_heap(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);
	g_auto(GStrv) files = NULL;
	struct heap_query query = WHOLE_HEAP;
	int kind = UNCHOSEN;
	struct heap_report report = { .table = HEAP_OVERVIEW,
		                      .sort = UNCHOSEN,
		                      .max_rows = DEFAULT_ROWS };
	const struct option_spec specs[] = {
		{ "by", 0, OPTION_CHOICE, &report.table, HEAP_TABLE_NAMES, "Show this one table" },
		{ "sort", 's', OPTION_CHOICE, &report.sort, HEAP_MEASURE_NAMES,
		  "Put the sites or stacks with most of this first" },
		{ "top", 'n', OPTION_COUNT, &report.max_rows, "N", "Show N rows (15); 0 for all" },
		{ "kind", 0, OPTION_CHOICE, &kind, HEAP_KIND_NAMES,
		  "What to count (heap, or slab for the kernel)" },
		{ "pool", 0, OPTION_TEXT, &query.pool, "NAME",
		  "Count this pool, or this cache of the kernel's" },
		{ "since", 0, OPTION_TIME, &view->scope.since_ns, "TIME",
		  "Count from this far into the trace, and show what grew" },
		{ "until", 0, OPTION_TIME, &view->scope.until_ns, "TIME",
		  "Stop this far into the trace, and show what was live" },
		{ "at", 0, OPTION_TIME, &view->scope.until_ns, "TIME", "The same as --until" },
		{ "under", 0, OPTION_LIST, &view->scope.under, "GLOB",
		  "Count only what is allocated below these functions" },
		{ "thread", 't', OPTION_LIST, &view->scope.threads, "TID|NAME",
		  "Count only what these threads allocate" },
		{ "process", 'p', OPTION_LIST, &view->scope.processes, "PID|NAME",
		  "Count only what these processes allocate" },
		{ "suppressions", 0, OPTION_LIST, &files, "FILE",
		  "Set apart the leaks that this LeakSanitizer file names" },
		{ "parameters", 0, OPTION_FLAG, &view->shows_parameters, NULL,
		  "Show the parameter types in C++ names" },
		FORMAT_OPTION(&view->format),
		{ 0 },
	};

	options_add(options, specs);
	if (!view_parse_and_open(view, options, words, error))
		return EXIT_FAILURE;
	query.kind = kind == UNCHOSEN ? KIND_USUAL : KIND_HEAP + kind;
	if (!check_table(view->trace, report.table, error) ||
	    !check_pool(view->trace, &query, error))
		return EXIT_FAILURE;

	g_auto(GStrv) patterns = query.suppressions = load_suppressions(files, error);

	query.since_ns = view->scope.since_ns;
	query.until_ns = view->scope.until_ns;
	report.max_rows = report.max_rows ?: UINT64_MAX;
	report.shows_growth = query.since_ns > 0 || report.sort == MEASURE_GROWTH;
	if (report.sort == (enum heap_measure)UNCHOSEN)
		report.sort = report.shows_growth            ? MEASURE_GROWTH
		              : query.until_ns != UINT64_MAX ? MEASURE_LIVE
		                                             : MEASURE_ALLOCATIONS;
	return patterns && print_heap(view, &query, report, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command heap_command = {
	.name = "heap",
	.operands = "[FILE]",
	.summary = "Show who allocated what: sites, stacks, waste, the peak, leaks and errors",
	.examples = "  probewire record --heap -- ./server && probewire heap\n"
		    "  probewire heap --by stack --sort leaked --suppressions lsan.supp\n"
		    "  probewire heap --since 10s --until 20s\n"
		    "  probewire heap --pool connections --by size\n",
	.run = run_heap,
};
