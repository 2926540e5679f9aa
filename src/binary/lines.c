#include "binary/lines.h"

#include "base/compare.h"
#include "binary/dies.h"

struct search {
	const uint64_t *addresses;
	size_t count;
	GArray **
		inlined; /* by address: the Dwarf_Die of each call that holds it, outermost first */
	bool *is_done;
};

/* Appends the index of each address in the code of `die`. Discarded code is said to lie at 0. */
static void find_held(const struct search *search, Dwarf_Die *die, GArray *held)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		for (size_t i =
		             count_below(search->addresses, search->count, sizeof(uint64_t), start);
		     start && i < search->count && search->addresses[i] < end; i++)
			g_array_append_val(held, i);
}

static bool note_function(Dwarf_Die *die, void *data)
{
	const struct search *search = data;
	g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(size_t));

	if (die_entry(die))
		find_held(search, die, held);
	/* The linker points every copy of a merged function at the same code. */
	for (guint i = 0; i < held->len; i++)
		g_clear_pointer(&search->inlined[g_array_index(held, size_t, i)], g_array_unref);
	return held->len > 0;
}

static void note_inlined(Dwarf_Die *die, void *data)
{
	const struct search *search = data;
	g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(size_t));

	find_held(search, die, held);
	for (guint i = 0; i < held->len; i++) {
		GArray **calls = &search->inlined[g_array_index(held, size_t, i)];

		if (!*calls)
			*calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
		if ((*calls)->len < DIE_MAX_NESTING)
			g_array_append_vals(*calls, die, 1);
	}
}

static void visit_address(const struct search *search, Dwarf_Die *unit, size_t index,
                          frame_visitor *visit, void *data)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, search->addresses[index]);
	g_autofree char *file = row ? unit_path(unit, dwarf_linesrc(row, NULL, NULL)) : NULL;
	const GArray *calls = search->inlined[index];
	int line = 0;

	if (row)
		dwarf_lineno(row, &line);
	for (guint i = calls ? calls->len : 0; i-- > 0;) {
		Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);

		visit(index, &(struct source_frame){ die_name(call), file, line }, data);
		g_free(file);
		file = die_file(call, DW_AT_call_file);
		line = die_number(call, DW_AT_call_line);
	}
	visit(index, &(struct source_frame){ NULL, file, line }, data);
}

void lines_visit(const struct image *image, const uint64_t *addresses, size_t count,
                 frame_visitor *visit, void *data)
{
	static const struct scope_visitor visitor = { note_function, note_inlined };
	struct search search = { addresses, count, g_new0(GArray *, count), g_new0(bool, count) };
	struct debug_info info = debug_info_open(image);
	struct unit unit = { 0 };

	while (unit_next(info.dwarf, &unit)) {
		g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(size_t));
		bool is_read = false;

		find_held(&search, &unit.head, held);
		for (guint i = 0; i < held->len; i++) {
			size_t index = g_array_index(held, size_t, i);

			if (search.is_done[index])
				continue;
			if (!is_read)
				unit_visit_scopes(&unit, &visitor, &search);
			is_read = search.is_done[index] = true;
			visit_address(&search, &unit.head, index, visit, data);
		}
	}
	debug_info_close(&info);
	for (size_t i = 0; i < count; i++)
		g_clear_pointer(&search.inlined[i], g_array_unref);
	g_free(search.inlined);
	g_free(search.is_done);
}
