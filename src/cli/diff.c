#include <stdlib.h>
#include <unistd.h>

#include "analysis/heap/sites.h"
#include "analysis/profile.h"
#include "base/error.h"
#include "base/message.h"
#include "base/units.h"
#include "cli/view.h"
#include "present/change_table.h"
#include "present/progress.h"
#include "trace/program.h"

/* In the order of RANKINGS. */
enum ranking {
	BY_SELF,
	BY_TOTAL,
	BY_CALLS,
	BY_ALLOCATIONS, /* the first of allocation sites */
	BY_BYTES,
	BY_PEAK,
	BY_LEAKS,
	BY_DEFAULT
};

#define RANKINGS "self|total|calls|allocations|bytes|peak|leaks"

enum {
	MIN_NOISE_NS = 1000000,
	NOISE_PARTS = 100, /* of the old trace's time in calls */
};

struct diff {
	struct view *view; /* of the old trace */
	struct trace *traces[SIDES];
	uint64_t lost_events[SIDES], traced_ns[SIDES];
	struct comparison *functions, *sites;

	enum ranking ranking;
	uint64_t threshold, noise_ns, max_rows;
	size_t regressions;
};

static bool add_functions(struct diff *diff, enum side side, const struct cursor_options *selection,
                          GError **error)
{
	struct trace *trace = diff->traces[side];
	AUTO(cursor) cursor = cursor_new(trace, selection);
	AUTO(profile) profile = profile_by_function(trace, cursor, error);

	for (size_t i = 0; profile && i < profile->rows->len; i++) {
		const struct profile_row *row = profile->rows->pdata[i];

		comparison_add(diff->functions, side, trace, trace_function(trace, row->function),
		               (uint64_t[MAX_FIGURES]){ row->self_ns, row->total_ns, row->calls });
		diff->traced_ns[side] += row->self_ns;
	}
	diff->lost_events[side] = cursor_lost_events(cursor);
	return profile;
}

static bool has_heaps(const struct diff *diff)
{
	return diff->traces[OLD]->heap.is_traced && diff->traces[NEW]->heap.is_traced;
}

static bool add_sites(struct diff *diff, enum side side, const struct cursor_options *selection,
                      GError **error)
{
	struct trace *trace = diff->traces[side];
	struct heap_query query = heap_query_of(trace, selection);
	AUTO(heap_summary) summary = heap_summarise(trace, &query, error);
	g_autoptr(GArray) sites = summary ? heap_sites(trace, summary, SITES_BY_OWNER) : NULL;

	for (size_t i = 0; sites && i < sites->len; i++) {
		const struct heap_site *site = &g_array_index(sites, struct heap_site, i);
		const struct heap_tally *tally = &site->tally;
		struct trace_function function = trace_frame_function(trace, site->owner);

		comparison_add(diff->sites, side, trace, &function,
		               (uint64_t[MAX_FIGURES]){
				       tally->flow.allocations, tally->flow.requested_bytes,
				       tally->peak_bytes, tally->left[LEFT_LEAKED].bytes });
	}
	return summary;
}

static bool ranks_sites(const struct diff *diff)
{
	return diff->ranking >= BY_ALLOCATIONS && diff->ranking != BY_DEFAULT;
}

static bool add_side(struct diff *diff, enum side side, GError **error)
{
	struct cursor_options selection = scope_options(&diff->view->scope, diff->traces[side]);

	selection.on_progress = show_progress;

	bool needs_sites = ranks_sites(diff) || (diff->ranking == BY_DEFAULT && has_heaps(diff));
	bool is_added = (ranks_sites(diff) || add_functions(diff, side, &selection, error)) &&
	                (!needs_sites || add_sites(diff, side, &selection, error));

	scope_options_clear(&selection);
	return is_added;
}

static void print_functions(struct diff *diff, GPtrArray *changes)
{
	static const struct figure_spec figures[MAX_FIGURES] = {
		{ "self_ns", "self", CELL_TIME },
		{ "total_ns", "total", CELL_TIME },
		{ "calls", "calls", CELL_COUNT },
	};
	enum ranking ranking = diff->ranking < BY_ALLOCATIONS ? diff->ranking : BY_SELF;
	uint64_t noise_ns = diff->noise_ns != UINT64_MAX
	                            ? diff->noise_ns
	                            : MAX(diff->traced_ns[OLD] / NOISE_PARTS, MIN_NOISE_NS);
	const struct change_layout layout = {
		.key = "functions",
		.noun = "Function",
		.figures = figures,
		.ranked = ranking,
		.beside = ranking == BY_CALLS ? BY_SELF : BY_CALLS,
		.max_rows = diff->max_rows,
		.threshold = diff->threshold,
		.noise = ranking == BY_CALLS ? 0 : noise_ns,
	};

	if (changes->len > 0) {
		document_fact(diff->view->document, "old_traced_ns", "Old time in calls",
		              TIME_CELL(diff->traced_ns[OLD]));
		document_fact(diff->view->document, "new_traced_ns", "New time in calls",
		              TIME_CELL(diff->traced_ns[NEW]));
	}

	size_t regressions = print_changes(diff->view->document, changes, &layout);

	/* Many small losses, each within the noise, add up. */
	diff->regressions +=
		regressions
			?: ranking != BY_CALLS && is_regression(diff->traced_ns[OLD],
	                                                        diff->traced_ns[NEW], &layout);
}

static void print_sites(struct diff *diff, GPtrArray *changes)
{
	static const struct figure_spec figures[MAX_FIGURES] = {
		{ "allocations", "allocations", CELL_COUNT },
		{ "requested_bytes", "bytes", CELL_SIZE },
		{ "peak_bytes", "peak", CELL_SIZE },
		{ "leaked_bytes", "leaks", CELL_SIZE },
	};
	enum ranking ranking = ranks_sites(diff) ? diff->ranking : BY_BYTES;
	const struct change_layout layout = {
		.key = "sites",
		.noun = "Allocation site",
		.figures = figures,
		.ranked = ranking - BY_ALLOCATIONS,
		.beside = (ranking == BY_ALLOCATIONS ? BY_BYTES : BY_ALLOCATIONS) - BY_ALLOCATIONS,
		.max_rows = diff->max_rows,
		.threshold = diff->threshold,
	};

	diff->regressions += print_changes(diff->view->document, changes, &layout);
}

static bool traces_calls(const struct trace *trace)
{
	return trace->sites->len || trace->patching.patched;
}

/* What one side did not trace would pass for an improvement, or not be judged at all. */
static bool check_alike(const struct diff *diff)
{
	for (enum side side = OLD; side < SIDES; side++) {
		const struct trace *trace = diff->traces[side], *other = diff->traces[!side];
		bool lacks_calls =
			!ranks_sites(diff) && traces_calls(other) && !traces_calls(trace);
		bool lacks_heap = diff->ranking == BY_DEFAULT && other->heap.is_traced &&
		                  !trace->heap.is_traced;

		if (lacks_calls || lacks_heap) {
			say("%s has no %s traced, unlike %s; record both alike, or --sort by what "
			    "both hold",
			    trace->path, lacks_calls ? "functions" : "allocations", other->path);
			return false;
		}
	}
	return true;
}

static bool print_diff(struct diff *diff, GError **error)
{
	struct document *document = diff->view->document;
	bool is_complete =
		trace_is_complete(diff->traces[OLD]) && trace_is_complete(diff->traces[NEW]);
	uint64_t lost_events = diff->lost_events[OLD] + diff->lost_events[NEW];
	g_autoptr(GPtrArray) functions = comparison_changes(diff->functions);
	g_autoptr(GPtrArray) sites = comparison_changes(diff->sites);

	document_fact(document, "complete", NULL, FLAG_CELL(is_complete));
	document_fact(document, "lost_events", NULL, COUNT_CELL(lost_events));

	/* CSV holds only the first table, so that is not an empty one. */
	if (functions->len == 0)
		print_sites(diff, sites);
	print_functions(diff, functions);
	if (functions->len > 0)
		print_sites(diff, sites);
	document_fact(document, "regressions", NULL, COUNT_CELL(diff->regressions));
	if (!view_finish(diff->view, lost_events, error))
		return false;
	mention_damage(diff->traces[NEW]);
	if (functions->len + sites->len == 0)
		return fail(error, ERROR_FAILED, "there are no calls or allocations to compare");
	if (!check_alike(diff) && diff->threshold != UINT64_MAX)
		return fail(error, ERROR_FAILED, "only traces of one kind can pass --threshold");
	if (diff->regressions)
		return fail(error, ERROR_FAILED, "%s of over %g%%",
		            format_counted(diff->regressions, "regression").text,
		            diff->threshold / 1e4);
	if (diff->threshold != UINT64_MAX && (!is_complete || lost_events))
		return fail(error, ERROR_FAILED,
		            "only whole traces can pass --threshold; record again");
	return true;
}

static bool compare_files(struct diff *diff, char **paths, GError **error)
{
	if (g_strv_length(paths) != SIDES)
		return fail(error, ERROR_USAGE,
		            "name two traces, as in 'probewire diff " DEFAULT_TRACE
		            ".old " DEFAULT_TRACE "'");
	if (diff->view->scope.slowest)
		return fail(error, ERROR_USAGE,
		            "--slowest picks a call of one trace; use it with report");
	if (!view_check_scope(diff->view, error) ||
	    !view_open(diff->view, paths[OLD], STDOUT_FILENO, error))
		return false;

	AUTO(trace) new = trace_open(paths[NEW], error);
	AUTO(comparison) functions = comparison_new();
	AUTO(comparison) sites = comparison_new();

	if (!new)
		return false;
	new->name_style = diff->view->trace->name_style;
	diff->traces[OLD] = diff->view->trace;
	diff->traces[NEW] = new;
	diff->functions = functions;
	diff->sites = sites;
	return add_side(diff, OLD, error) && add_side(diff, NEW, error) && print_diff(diff, error);
}

static int run_diff(const struct command *command, char **words, GError **error)
{
	AUTO(view) view = view_new();
	AUTO(options) options = options_new(command);
	struct diff diff = {
		.view = view, .ranking = BY_DEFAULT, .threshold = UINT64_MAX, .noise_ns = UINT64_MAX
	};
	const char *threshold = NULL;
	const struct option_spec specs[] = {
		{ "sort", 's', OPTION_CHOICE, &diff.ranking, RANKINGS,
		  "The figure to rank and to judge (self for functions, bytes for allocation "
		  "sites)" },
		{ "threshold", 0, OPTION_TEXT, &threshold, "PERCENT",
		  "Exit 1 if that figure has grown by more in any row" },
		{ "min-time", 0, OPTION_TIME, &diff.noise_ns, "TIME",
		  "Count less growth as noise (1% of the time in calls, and at least 1ms)" },
		{ "top", 'n', OPTION_COUNT, &diff.max_rows, "N",
		  "Show only the N largest changes, and any regression" },
		FORMAT_OPTION(&view->format),
		{ 0 },
	};

	options_add(options, specs);
	view_add_scope_options(view, options);

	char **paths = options_parse(options, words, error);

	if (!paths || (threshold && !parse_share(threshold, &diff.threshold, error)))
		return EXIT_FAILURE;
	return compare_files(&diff, paths, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "OLD NEW",
	.summary = "Show what changed between two traces, the largest change first",
	.examples = "  probewire diff probewire.trace.old probewire.trace --top 20\n"
		    "  probewire diff main.trace branch.trace --threshold 10%\n"
		    "  probewire diff main.trace branch.trace --sort calls --threshold 0\n",
	.run = run_diff,
};
