#include "aggregate/series.h"

#include "aggregate/kernel/cells.h"
#include "binary/demangle.h"

#define GAP_PREFIX "GAP-"

const struct spec every_function = {
	.name = "*",
	.bits = DEFAULT_BITS,
	.start.text = "*",
	.is_per_function = true,
};

static char *name_for(const struct spec *spec, const struct function *function)
{
	if (!function)
		return g_strdup(spec->name);

	g_autofree char *plain = demangle(function->symbol, NAME_SHORT);

	return g_str_equal(spec->name, spec->start.text)
	               ? g_steal_pointer(&plain)
	               : g_strconcat(spec->name, ":", plain, NULL);
}

static const struct series *add(struct board *board, struct series draft, struct cells *cells)
{
	draft.cells = cells;
	draft.first_cell = cells ? cells_add_histogram(cells) : 0;
	return !cells || draft.first_cell ? board_add(board, draft) : NULL;
}

struct series_pair add_series(struct board *board, const struct spec *spec,
                              const struct function *function, struct cells *cells)
{
	g_autofree char *name = name_for(spec, function);
	struct series draft = {
		.name = name,
		.module = function ? g_intern_string(function->module->name) : NULL,
		.spec = g_intern_string(spec->name),
		.bits = spec->bits,
		.is_time = !spec->value,
		.has_starts = spec->end.text || !spec->value,
		.is_shown_empty = !spec->is_per_function,
	};
	const struct series *series = add(board, draft, cells);

	if (!series || spec == &every_function || !draft.has_starts)
		return (struct series_pair){ series ? series->id : 0, 0 };

	g_autofree char *gap_name = g_strconcat(GAP_PREFIX, series->name, NULL);
	draft.name = gap_name;
	draft.is_time = true;
	draft.has_starts = false;
	draft.gaps_of = series->id;

	const struct series *gaps = add(board, draft, cells);
	return gaps ? (struct series_pair){ series->id, gaps->id } : (struct series_pair){ 0 };
}
