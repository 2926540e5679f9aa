#include "binary/sources.h"

#include <string.h>

#include "binary/dies.h"

enum {
	MAX_ORIGIN_LINKS = 8,
};

struct sources {
	GHashTable *all; /* a set: each unit describes a header's function anew */
	GHashTable *by_address;
	GPtrArray *inlined;
	GStringChunk *strings;
};

struct walk {
	struct sources *sources;
	GHashTable *by_origin; /* from where a description lies in memory to its struct source */
};

/* Strings are interned, so their addresses compare them. */
static guint source_hash(const void *key)
{
	const struct source *source = key;

	return g_direct_hash(source->name) * 31 + source->line;
}

static gboolean source_equal(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	return a->name == b->name && a->file == b->file && a->line == b->line;
}

static struct source *describe(struct sources *sources, Dwarf_Die *die)
{
	const char *name = die_name(die);
	g_autofree char *file = die_file(die, DW_AT_decl_file);
	struct source key = {
		.name = g_string_chunk_insert_const(sources->strings, name),
		.file = file ? g_string_chunk_insert_const(sources->strings, file) : NULL,
		.line = die_number(die, DW_AT_decl_line),
	};
	struct source *source = g_hash_table_lookup(sources->all, &key);

	if (!source) {
		source = g_memdup2(&key, sizeof(key));
		g_hash_table_add(sources->all, source);
	}
	return source;
}

static struct source *source_of(struct walk *walk, Dwarf_Die origin)
{
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_ORIGIN_LINKS; i++)
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &link), &origin))
			break;

	struct source *source = g_hash_table_lookup(walk->by_origin, origin.addr);

	if (!source) {
		source = describe(walk->sources, &origin);
		g_hash_table_insert(walk->by_origin, origin.addr, source);
	}
	return source;
}

static void add_function(struct walk *walk, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		g_hash_table_insert(walk->sources->by_address, GSIZE_TO_POINTER(start),
		                    source_of(walk, *die));
}

static void add_inlined(struct walk *walk, Dwarf_Die *die)
{
	struct source *source = source_of(walk, *die);

	/*
	 * gcc splits functions in two and may inline the tail again, "called" from the first line.
	 */
	if (source->line == die_number(die, DW_AT_call_line) &&
	    die_number(die, DW_AT_decl_column) == die_number(die, DW_AT_call_column) &&
	    die_number(die, DW_AT_decl_file) == die_number(die, DW_AT_call_file) &&
	    dwarf_hasattr(die, DW_AT_call_column))
		return;
	if (source->inlined++ == 0)
		g_ptr_array_add(walk->sources->inlined, source);
}

static void add_scope(Dwarf_Die *die, bool is_inlined, void *walk)
{
	if (is_inlined)
		add_inlined(walk, die);
	else
		add_function(walk, die);
}

struct sources *sources_read(const struct image *image)
{
	struct sources *sources = g_new(struct sources, 1);
	g_autoptr(GHashTable) by_origin = g_hash_table_new(NULL, NULL);
	struct walk walk = { sources, by_origin };
	Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	struct unit unit = { 0 };

	*sources = (struct sources){
		.all = g_hash_table_new_full(source_hash, source_equal, g_free, NULL),
		.by_address = g_hash_table_new(NULL, NULL),
		.inlined = g_ptr_array_new(),
		.strings = g_string_chunk_new(4096),
	};
	while (unit_next(dwarf, &unit))
		unit_visit_scopes(&unit, add_scope, &walk);
	dwarf_end(dwarf);
	return sources;
}

void sources_free(struct sources *sources)
{
	g_hash_table_unref(sources->all);
	g_hash_table_unref(sources->by_address);
	g_ptr_array_unref(sources->inlined);
	g_string_chunk_free(sources->strings);
	g_free(sources);
}

const struct source *sources_at(const struct sources *sources, uint64_t address)
{
	return g_hash_table_lookup(sources->by_address, GSIZE_TO_POINTER(address));
}

GPtrArray *sources_inlined(const struct sources *sources)
{
	return sources->inlined;
}
