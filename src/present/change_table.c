#include "present/change_table.h"

#include "base/compare.h"

enum {
	FIXED_COLUMNS = 5,
	COLUMNS_A_FIGURE = 4,
	MAX_COLUMNS = FIXED_COLUMNS + COLUMNS_A_FIGURE * MAX_FIGURES + 1,
};

static uint64_t distance(const struct change *change, unsigned figure)
{
	uint64_t old = change->figures[OLD][figure], new = change->figures[NEW][figure];

	return MAX(old, new) - MIN(old, new);
}

static int compare_changes(const void *left, const void *right, void *layout)
{
	const struct change *a = *(void *const *)left, *b = *(void *const *)right;
	unsigned ranked = ((const struct change_layout *)layout)->ranked;

	return COMPARE(distance(b, ranked), distance(a, ranked)) ?: strcmp(a->name, b->name) ?: g_strcmp0(a->file, b->file);
}

bool is_regression(uint64_t old, uint64_t new, const struct change_layout *layout)
{
	return layout->threshold != UINT64_MAX && new > old &&new - old > layout->noise &&
	       (unsigned __int128)(new - old) * 1000000 >
	               (unsigned __int128)old * layout->threshold;
}

static const char *join(const char *first, const char *second)
{
	g_autofree char *text = g_strconcat(first, second, NULL);

	return g_intern_string(text);
}

static void start_table(struct document *document, const struct change_layout *layout)
{
	struct heading headings[MAX_COLUMNS] = {
		{ "name", NULL },   { "module", NULL },    { "file", NULL },
		{ "status", NULL }, { "regressed", NULL },
	};
	struct heading *at = headings + FIXED_COLUMNS;

	for (unsigned i = 0; i < MAX_FIGURES && layout->figures[i].key; i++) {
		const struct figure_spec *figure = &layout->figures[i];
		bool is_ranked = i == layout->ranked, is_shown = is_ranked || i == layout->beside;

		*at++ = (struct heading){ join("old_", figure->key),
			                  is_shown ? join("Old ", figure->title) : NULL };
		*at++ = (struct heading){ join("new_", figure->key),
			                  is_shown ? join("New ", figure->title) : NULL };
		*at++ = (struct heading){ join("change_", figure->key),
			                  is_ranked ? "Change" : NULL };
		*at++ = (struct heading){ NULL, is_ranked ? "%" : NULL };
	}
	*at++ = (struct heading){ NULL, layout->noun };
	document_table(document, layout->key, headings, at - headings);
}

static void print_change(struct document *document, const struct change *change,
                         const struct change_layout *layout, bool has_regressed)
{
	const char *status = !change->is_in[OLD] ? "new" : !change->is_in[NEW] ? "gone" : NULL;
	g_autofree char *place = g_path_get_basename(change->file ?: change->module);
	g_autofree char *description =
		g_strdup_printf("%s  (%s%s%s)%s", change->name, place, status ? ", " : "",
	                        status ?: "", has_regressed ? "  REGRESSED" : "");
	struct cell cells[MAX_COLUMNS] = {
		TEXT_CELL(change->name),     TEXT_CELL(change->module), TEXT_CELL(change->file),
		TEXT_CELL(status ?: "both"), FLAG_CELL(has_regressed),
	};
	struct cell *at = cells + FIXED_COLUMNS;

	for (unsigned i = 0; i < MAX_FIGURES && layout->figures[i].key;
	     i++, at += COLUMNS_A_FIGURE) {
		uint64_t old = change->figures[OLD][i], new = change->figures[NEW][i];
		enum cell_kind kind = layout->figures[i].kind;

		at[0] = (struct cell){ .kind = kind, .number = old };
		at[1] = (struct cell){ .kind = kind, .number = new };
		at[2] = (struct cell){ .kind = kind, .number = distance(change, i) };
		at[3] = share_cell(distance(change, i), old);
		at[2].sign = at[3].sign = COMPARE(new, old);
	}
	*at = TEXT_CELL(description);
	document_row(document, cells);
}

size_t print_changes(struct document *document, GPtrArray *changes,
                     const struct change_layout *layout)
{
	size_t regressions = 0;

	g_ptr_array_sort_with_data(changes, compare_changes, (void *)layout);
	start_table(document, layout);
	for (size_t i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		bool has_regressed = is_regression(change->figures[OLD][layout->ranked],
		                                   change->figures[NEW][layout->ranked], layout);

		if (!layout->max_rows || i < layout->max_rows || has_regressed)
			print_change(document, change, layout, has_regressed);
		regressions += has_regressed;
	}
	return regressions;
}
