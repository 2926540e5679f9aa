/*
 * foreign.c: finds the code of languages whose collectors and unwinders look each frame up by its
 * return address. A thunk's address on such a stack is fatal, so that code is left alone.
 */
#include "plan/code_map.h"

static void set_foreign(struct code_map *map, struct region *region, const char *language)
{
	region->is_foreign = true;
	map->foreign_language = language;
}

/* OCaml brackets the code of each unit, and of its runtime's assembly, with two symbols. */
static int bracket_of(const struct symbol *symbol)
{
	if (!g_str_has_prefix(symbol->name, "caml"))
		return 0;
	return g_str_has_suffix(symbol->name, "code_begin") -
	       g_str_has_suffix(symbol->name, "code_end");
}

void find_foreign_code(struct code_map *map, const struct symbols *symbols)
{
	bool has_go = image_section(map->image, ".note.go.buildid") ||
	              image_section(map->image, ".go.buildinfo") ||
	              image_section(map->image, ".gopclntab");
	int64_t open_brackets = 0;
	guint next_symbol = 0;

	for (guint i = 0; i < map->regions->len; i++) {
		struct region *region = region_at(map, i);
		const char *name = region->name_count ? region->names->name : "";

		for (; next_symbol < symbols->list->len; next_symbol++) {
			const struct symbol *symbol =
				&g_array_index(symbols->list, struct symbol, next_symbol);

			if (symbol->address > region->start)
				break;
			/* A symbol in both tables is there twice, as is its partner. */
			open_brackets += bracket_of(symbol);
		}
		/* Go and V8 write no frame tables; the C beside them has some. */
		if (region->fde == NO_FDE && has_go)
			set_foreign(map, region, "Go");
		else if (region->fde == NO_FDE && g_str_has_prefix(name, "Builtins_"))
			set_foreign(map, region, "V8's built-in");
		else if (open_brackets > 0 ||
		         (g_str_has_prefix(name, "caml") && g_ascii_isupper(name[4])))
			set_foreign(map, region, "OCaml");
	}
}
