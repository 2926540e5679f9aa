/* pointers.c: marks the code that data refers to. A guess too many costs a site, never safety. */
#include <string.h>

#include "base/compare.h"
#include "binary/dynamic.h"
#include "plan/code_map.h"

enum {
	/* An address such as `array - 1` may point into a jump table without ending it. */
	MAX_ENTRIES_PAST_NEXT_TABLE = 64
};

struct relocation_walk {
	struct code_map *map;
	struct dynamic dynamic;
};

static void mark_relocation(const struct relocation *relocation, void *data)
{
	struct relocation_walk *walk = data;
	struct dynamic_symbol symbol = { .is_defined = true };

	if (relocation->symbol)
		dynamic_symbol_at(&walk->dynamic, relocation->symbol, &symbol);
	if (symbol.is_defined)
		code_map_mark(walk->map, symbol.address + relocation->addend, MARK_OUTSIDE);
	/* The loader rewrites these bytes, perhaps after we have patched. */
	if (code_map_holds(walk->map, relocation->at))
		for (size_t i = 0; i < sizeof(uint32_t); i++)
			code_map_mark(walk->map, relocation->at + i, MARK_OUTSIDE);
}

/* An executable at a fixed address has no relocations to tell its pointers from its numbers. */
static void mark_words(struct code_map *map, const struct segment *segment)
{
	uint64_t word;

	for (uint64_t at = (segment->start + 7) & -8; at + sizeof(word) <= segment->end; at += 8) {
		memcpy(&word, segment->data + (at - segment->start), sizeof(word));
		code_map_mark(map, word, MARK_GUESSED);
	}
}

static void mark_table(struct code_map *map, const struct table *table, uint64_t next_table)
{
	const struct region *owner = region_at(map, table->owner);
	struct bytes in = image_bytes(map->image, table->address);
	size_t size = table->is_relative ? sizeof(int32_t) : sizeof(uint64_t);
	uint64_t limit = next_table + MAX_ENTRIES_PAST_NEXT_TABLE * size;

	for (uint64_t at = table->address; at < limit && bytes_left(&in) >= size; at += size) {
		uint64_t entry = take_uint(&in, size);
		struct edge edge = {
			.to = table->is_relative ? table->address + (int32_t)entry : entry,
			.from = table->owner,
			.is_guess = true,
		};
		bool is_own = owner->start <= edge.to && edge.to < owner->end;

		if (!code_map_holds(map, edge.to) || (at >= next_table && !is_own))
			break;
		code_map_mark(map, edge.to, MARK_GUESSED);
		/* A leading zero is more likely the first bytes of a function than an entry. */
		if (entry != 0 && (!is_own || edge.to - owner->start < ARCH_JUMP_SIZE))
			g_array_append_val(map->edges, edge);
	}
}

static int compare_tables(const void *left, const void *right)
{
	const struct table *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->owner, b->owner);
}

static void mark_tables(struct code_map *map)
{
	g_array_sort(map->tables, compare_tables);

	const struct table *tables = (const struct table *)map->tables->data;

	for (guint i = 0, next = 0; i < map->tables->len; i = next) {
		while (next < map->tables->len && tables[next].address == tables[i].address)
			next++;
		mark_table(map, &tables[i],
		           next < map->tables->len ? tables[next].address : map->image->end);
	}
}

static void mark_landing_pads(struct code_map *map, const struct fde *fde)
{
	const struct segment *segment = image_segment(map->image, fde->lsda);

	if (!segment)
		return;

	struct frame_tables data = { segment->data, segment->end - segment->start, segment->start,
		                     0 };
	struct bytes in = frame_tables_at(&data, fde->lsda);
	uint64_t base = take_encoded_pointer(&data, &in, take_uint(&in, 1)) ?: fde->start;

	if (take_uint(&in, 1) != POINTER_OMITTED)
		take_varint(&in); /* where the types are */

	uint8_t encoding = take_uint(&in, 1);
	struct bytes sites = take_bytes(&in, take_varint(&in));

	/* A function has no more call sites than bytes. */
	for (uint64_t n = fde->start; n < fde->end && bytes_left(&sites) && !sites.overrun; n++) {
		take_encoded_pointer(&data, &sites, encoding); /* start */
		take_encoded_pointer(&data, &sites, encoding); /* length */
		uint64_t pad = take_encoded_pointer(&data, &sites, encoding);

		take_varint(&sites); /* action */
		if (pad)
			code_map_mark(map, base + pad, MARK_OUTSIDE);
	}
}

void mark_pointers(struct code_map *map, const struct symbols *symbols)
{
	const struct image *image = map->image;
	struct relocation_walk walk = { map, dynamic_of(image) };

	dynamic_visit_relocations(&walk.dynamic, mark_relocation, &walk);
	for (guint i = 0; image->is_position_dependent && i < image->segments->len; i++)
		mark_words(map, &g_array_index(image->segments, struct segment, i));
	mark_tables(map);

	for (guint i = 0; i < map->tracepoints->len; i++)
		code_map_mark(map,
		              g_array_index(map->tracepoints, struct tracepoint_site, i).target,
		              MARK_OUTSIDE);
	for (guint i = 0; i < symbols->list->len; i++) {
		const struct symbol *symbol = &g_array_index(symbols->list, struct symbol, i);

		/* Any use of a label that is not exported has been seen already. */
		if (symbol->is_exported || !symbol->is_label)
			code_map_mark(map, symbol->address, MARK_OUTSIDE);
	}
	for (guint i = 0; i < map->regions->len; i++) {
		const struct region *region = region_at(map, i);
		struct fde fde;

		if (region->fde != NO_FDE && eh_frame_at(&image->frames, region->fde, &fde) &&
		    fde.lsda && fde.start == region->start)
			mark_landing_pads(map, &fde);
	}
}
