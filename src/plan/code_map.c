#include "plan/code_map.h"

#include <stdlib.h>

#include "base/compare.h"

/* Leaves the stub area room within a branch's reach. */
#define MAX_CODE_OFFSET (UINT64_C(1) << 30)

static struct code_map *code_map_new(const struct image *image)
{
	struct code_map *map = g_new0(struct code_map, 1);

	map->image = image;
	map->regions = g_array_new(FALSE, FALSE, sizeof(struct region));
	map->uses = g_array_new(FALSE, FALSE, sizeof(struct import_use));
	map->edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
	map->tables = g_array_new(FALSE, FALSE, sizeof(struct table));
	return map;
}

/* Frees the map if it fails. */
static bool scan_regions(struct code_map *map)
{
	if (map->regions->len) {
		map->start = region_at(map, 0)->start;
		map->end = region_at(map, map->regions->len - 1)->end;
		if (map->end - map->image->start > MAX_CODE_OFFSET) {
			code_map_free(map);
			return false;
		}
	}
	map->marks = g_malloc0((map->end - map->start) / 2 + 1);
	scan_code(map);
	return true;
}

struct code_map *code_map_of_image(const struct image *image, const struct symbols *symbols,
                                   const struct imports *imports)
{
	struct code_map *map = code_map_new(image);

	map->imports = imports;
	map->tracepoints = tracepoint_sites_read(image);
	lay_out_image(map, symbols);
	if (!scan_regions(map))
		return NULL;
	mark_pointers(map, symbols);
	classify_regions(map);
	find_foreign_code(map, symbols);
	return map;
}

struct code_map *code_map_of_function(const struct image *image, uint64_t address)
{
	const struct segment *segment = image_segment(image, address);
	uint32_t index = eh_frame_rank(&image->frames, address) - 1;
	struct fde fde, next;

	if (!segment || !(segment->flags & PF_X) || !eh_frame_at(&image->frames, index, &fde) ||
	    fde.start != address || fde.end == address || fde.end > segment->end)
		return NULL;

	struct code_map *map = code_map_new(image);
	struct region region = {
		.start = address, .end = fde.end, .fde = index, .kind = REGION_FUNCTION
	};

	g_array_append_val(map->regions, region);
	if (eh_frame_at(&image->frames, index + 1, &next) && fde.end < next.start &&
	    next.start <= segment->end) {
		region = (struct region){ .start = fde.end, .end = next.start, .fde = NO_FDE };
		g_array_append_val(map->regions, region);
	}
	if (!scan_regions(map))
		return NULL;
	classify_regions(map);
	return map;
}

void code_map_trim(struct code_map *map)
{
	g_clear_pointer(&map->edges, g_array_unref);
	g_clear_pointer(&map->tables, g_array_unref);
	g_clear_pointer(&map->marks, g_free);
}

void code_map_free(struct code_map *map)
{
	code_map_trim(map);
	g_array_unref(map->regions);
	g_clear_pointer(&map->tracepoints, g_array_unref);
	g_array_unref(map->uses);
	g_free(map);
}

static int compare_with_region(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct region *region = item;

	return address < region->start ? -1 : address >= region->end;
}

uint32_t code_map_find(const struct code_map *map, uint64_t address)
{
	if (!code_map_holds(map, address))
		return NO_REGION;

	const struct region *found = bsearch(&address, map->regions->data, map->regions->len,
	                                     sizeof(*found), compare_with_region);

	return found ? found - region_at(map, 0) : NO_REGION;
}

const struct import_use *code_map_use_at(const struct code_map *map, uint64_t address)
{
	if (map->uses->len == 0)
		return NULL;
	return bsearch(&address, map->uses->data, map->uses->len, sizeof(struct import_use),
	               compare_leading_u64);
}

bool code_map_calls_profiler_at(const struct code_map *map, uint64_t address)
{
	const struct import_use *use = code_map_use_at(map, address);

	return use && import_at(map->imports, use->import)->is_profiler;
}

bool region_decode(const struct code_map *map, const struct region *region, uint64_t address,
                   struct instruction *instruction)
{
	struct bytes code = image_bytes(map->image, address);

	return address < region->end &&
	       instruction_decode(take_bytes(&code, region->end - address), address, instruction);
}

unsigned code_map_marks(const struct code_map *map, uint64_t start, uint64_t end)
{
	unsigned marks = 0;

	for (uint64_t at = start; at < end && code_map_holds(map, at); at++)
		marks |= map->marks[(at - map->start) / 2] >> (at - map->start) % 2 * 4 & 0xf;
	return marks;
}
