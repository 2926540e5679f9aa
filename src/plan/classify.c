/* classify.c: tells functions from code that only looks like one, and padding from code. */
#include "binary/demangle.h"
#include "plan/code_map.h"

static bool is_named_fragment(const struct region *region)
{
	return region->name_count && symbol_is_fragment(region->names->name);
}

static bool is_in_doubt(const struct code_map *map, const struct region *region)
{
	return region->kind == REGION_FUNCTION && !region->name_count &&
	       !(code_map_marks(map, region->start, region->start + 1) & MARK_CALLED);
}

/* gcc puts a cold part below its function in memory, but right after it in .eh_frame. */
static bool is_placed_like_cold_part(const struct code_map *map, const struct region *part,
                                     const struct region *parent)
{
	struct fde first, second;

	return part->start < parent->start &&
	       eh_frame_at(&map->image->frames, parent->fde, &first) &&
	       eh_frame_at(&map->image->frames, part->fde, &second) && first.next == second.entry;
}

static void find_cold_part(struct code_map *map, const struct edge *edge, uint32_t target)
{
	struct region *from = region_at(map, edge->from), *to = region_at(map, target);
	bool enters_at_start = edge->to == to->start && !edge->is_guess;

	if (from->kind == REGION_GAP || from->kind == REGION_PLT || !is_in_doubt(map, to))
		return;
	if ((enters_at_start && edge->has_frame) || is_placed_like_cold_part(map, to, from))
		to->kind = REGION_FRAGMENT;
	else if (enters_at_start)
		to->tail_caller = MIN(to->tail_caller, edge->from);
}

/* Other tools put cold parts elsewhere. No function jumps back into the middle of its caller. */
static void find_detour(struct code_map *map, const struct edge *edge, uint32_t target)
{
	struct region *from = region_at(map, edge->from);

	if (from->tail_caller == target && !edge->is_guess &&
	    edge->to != region_at(map, target)->start)
		from->kind = REGION_FRAGMENT;
}

static void adopt_fragment(struct code_map *map, const struct edge *edge, uint32_t target)
{
	struct region *from = region_at(map, edge->from), *to = region_at(map, target);

	if (to->kind != REGION_FRAGMENT || from->kind != REGION_FUNCTION || edge->to == from->end ||
	    (edge->is_guess && !is_placed_like_cold_part(map, to, from)))
		return;
	from->is_exposed |= to->is_exposed;
	to->parent = MIN(to->parent, edge->from);
}

static void find_reentry(struct code_map *map, const struct edge *edge, uint32_t target)
{
	struct region *to = region_at(map, target);
	struct instruction first;

	if (edge->from != target && region_at(map, edge->from)->parent != target)
		return;
	if (edge->to == to->start || (region_decode(map, to, to->start, &first) &&
	                              first.is_entry_mark && edge->to == to->start + first.size))
		to->is_reentered = true;
}

static void for_each_edge(struct code_map *map, const uint32_t *targets,
                          void (*visit)(struct code_map *, const struct edge *, uint32_t))
{
	for (guint i = 0; i < map->edges->len; i++)
		if (targets[i] != NO_REGION)
			visit(map, &g_array_index(map->edges, struct edge, i), targets[i]);
}

/* Nops that can be reached are code. Code that runs off its end reaches what follows it. */
static void check_padding(struct code_map *map, uint32_t index)
{
	struct region *region = region_at(map, index);
	const struct region *before = index > 0 ? region - 1 : NULL;
	bool is_reached = !before || before->falls_through || before->kind == REGION_GAP ||
	                  code_map_marks(map, region->start, region->end);

	if (region->kind == REGION_PADDING && is_reached)
		region->kind = REGION_GAP;
}

static bool can_redirect(const struct code_map *map, const struct import_use *use)
{
	const struct region *region = region_at(map, use->region);
	struct instruction found;

	/* A jump into the middle of an instruction means that we misread it. */
	return region_decode(map, region, use->address, &found) &&
	       !(code_map_marks(map, found.address + 1, found.address + found.size) &
	         ~MARK_GUESSED) &&
	       (!found.loaded_register || is_loaded_only_to_call(map, region, &found));
}

static void drop_doubtful_uses(struct code_map *map)
{
	struct import_use *uses = (struct import_use *)map->uses->data;
	guint kept = 0;

	for (guint i = 0; i < map->uses->len; i++)
		if (can_redirect(map, &uses[i]))
			uses[kept++] = uses[i];
	g_array_set_size(map->uses, kept);
}

void classify_regions(struct code_map *map)
{
	g_autofree uint32_t *targets = g_new(uint32_t, map->edges->len);

	for (guint i = 0; i < map->regions->len; i++) {
		struct region *region = region_at(map, i);

		if (region->kind == REGION_FUNCTION &&
		    (is_named_fragment(region) || region->start == map->image->entry))
			region->kind = REGION_FRAGMENT;
		region->parent = region->tail_caller = NO_REGION;
		check_padding(map, i);
	}
	for (guint i = 0; i < map->edges->len; i++)
		targets[i] = code_map_find(map, g_array_index(map->edges, struct edge, i).to);
	for_each_edge(map, targets, find_cold_part);
	for_each_edge(map, targets, find_detour);
	for_each_edge(map, targets, adopt_fragment);
	for_each_edge(map, targets, find_reentry);
	drop_doubtful_uses(map);
}
