/* classes.c: the tables that put allocations in classes: by kind, cache, size and GFP flags. */
#include "base/compare.h"
#include "present/heap/report.h"

/* clang-format off */
#define CLASS_HEADINGS                                                                             \
	{ "allocations", "Allocations" }, { "requested_bytes", "Requested" },                      \
	{ "allocated_bytes", "Allocated" }, { "fragmentation", "Waste" }

#define CLASS_CELLS(class)                                                                         \
	COUNT_CELL((class)->allocations), SIZE_CELL((class)->requested_bytes),                     \
	SIZE_CELL((class)->allocated_bytes),                                                       \
	waste_cell((class)->requested_bytes, (class)->allocated_bytes)
/* clang-format on */

void print_heap_kinds(const struct heap_report *report)
{
	static const struct heading headings[] = {
		{ "allocations", "Allocations" },
		{ "frees", "Frees" },
		{ "requested_bytes", "Requested" },
		{ "allocated_bytes", NULL },
		{ "fragmentation", "Waste" },
		{ "kind", "Kind" },
		{ "pool", "Pool" },
	};
	const GArray *origins = report->summary->origins;

	document_table(report->document, "kinds", headings,
	               G_N_ELEMENTS(headings) -
	                       (is_for_people(report) && !report->trace->heap.pools->len));
	for (guint i = 0; i < origins->len; i++) {
		const struct heap_origin *origin = &g_array_index(origins, struct heap_origin, i);
		const struct cell cells[] = {
			COUNT_CELL(origin->allocations),
			COUNT_CELL(origin->frees),
			SIZE_CELL(origin->requested_bytes),
			SIZE_CELL(origin->allocated_bytes),
			waste_cell(origin->requested_bytes, origin->allocated_bytes),
			TEXT_CELL(origin->is_pool ? "pool" : origin->name),
			TEXT_CELL(origin->is_pool ? origin->name : NULL),
		};

		if (origin->name && !origin->is_cache && (origin->allocations || origin->frees))
			document_row(report->document, cells);
	}
}

void print_heap_sizes(const struct heap_report *report)
{
	static const struct heading headings[] = { { "up_to_bytes", "Up to" }, CLASS_HEADINGS };

	document_table(report->document, "sizes", headings, G_N_ELEMENTS(headings));
	for (unsigned power = 0; power < HEAP_POWERS - 1; power++) {
		const struct size_class *class = &report->summary->sizes[power];
		const struct cell cells[] = { SIZE_CELL(UINT64_C(1) << power), CLASS_CELLS(class) };

		if (class->allocations)
			document_row(report->document, cells);
	}
}

struct named_class {
	struct size_class class;
	const char *name;
};

static int compare_allocations(const void *left, const void *right)
{
	return COMPARE(((const struct named_class *)right)->class.allocations,
	               ((const struct named_class *)left)->class.allocations);
}

static void print_named(const struct heap_report *report, const char *key, struct heading name,
                        GArray *rows)
{
	const struct heading headings[] = { CLASS_HEADINGS, name };
	uint64_t shown = heap_row_limit(report, rows->len);

	g_array_sort(rows, compare_allocations);
	document_table(report->document, key, headings, G_N_ELEMENTS(headings));
	for (guint i = 0; i < shown; i++) {
		const struct named_class *row = &g_array_index(rows, struct named_class, i);

		document_row(report->document,
		             (struct cell[]){ CLASS_CELLS(&row->class), TEXT_CELL(row->name) });
	}
	heap_mention_more(report, rows->len - shown, "more row");
}

void print_heap_caches(const struct heap_report *report)
{
	const GArray *origins = report->summary->origins;
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct named_class));

	for (guint i = 0; i < origins->len; i++) {
		const struct heap_origin *origin = &g_array_index(origins, struct heap_origin, i);
		struct named_class row = {
			{ origin->allocations, origin->requested_bytes, origin->allocated_bytes },
			origin->name,
		};

		if (origin->is_cache && origin->allocations)
			g_array_append_val(rows, row);
	}
	print_named(report, "caches", (struct heading){ "cache", "Cache" }, rows);
}

void print_heap_gfps(const struct heap_report *report)
{
	const GArray *classes = report->summary->by_gfp;
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct named_class));

	for (guint i = 0; i < classes->len; i++) {
		struct named_class row = { g_array_index(classes, struct size_class, i),
			                   report->trace->heap.gfps->pdata[i] };

		if (row.class.allocations)
			g_array_append_val(rows, row);
	}
	print_named(report, "gfp", (struct heading){ "gfp_flags", "GFP flags" }, rows);
}
