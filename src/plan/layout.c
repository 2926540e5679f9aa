/*
 * layout.c: cuts the executable sections wherever a function symbol or a frame table entry starts.
 */
#include "base/compare.h"
#include "plan/code_map.h"

struct stretch {
	uint64_t start, end;
	bool is_plt;
	enum section_role role;
};

/* Walks the symbols and the frame table entries together, both in order of address. */
struct cutter {
	struct code_map *map;
	const struct symbol *symbol, *symbols_end;
	uint32_t fde_count;
	uint32_t next_index; /* of `next`, the first entry that starts after the current address */
	struct fde next;
	uint32_t open_index; /* of the last one that does not */
	uint64_t open_end;
};

/* Sections tell code from the constants beside it; segments have to do when there are none. */
static GArray *find_stretches(const struct image *image)
{
	GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	const char *name;

	while ((section = image_next_section(image, section, &header, &name))) {
		const struct segment *segment = image_segment(image, header.sh_addr);
		struct stretch stretch = { header.sh_addr, header.sh_addr + header.sh_size,
			                   g_str_has_prefix(name, ".plt") ||
			                           g_str_has_prefix(name, ".iplt"),
			                   section_role_of(name) };

		if (header.sh_flags & SHF_EXECINSTR && segment && segment->flags & PF_X &&
		    header.sh_size <= segment->end - header.sh_addr)
			g_array_append_val(stretches, stretch);
	}
	for (guint i = 0, found = stretches->len; !found && i < image->segments->len; i++) {
		const struct segment *segment = &g_array_index(image->segments, struct segment, i);
		struct stretch stretch = { segment->start, segment->end, false, SECTION_PLAIN };

		if (segment->flags & PF_X)
			g_array_append_val(stretches, stretch);
	}
	g_array_sort(stretches, compare_leading_u64);
	return stretches;
}

static void read_next_fde(struct cutter *cutter)
{
	for (; cutter->next_index < cutter->fde_count; cutter->next_index++)
		if (eh_frame_at(&cutter->map->image->frames, cutter->next_index, &cutter->next) &&
		    cutter->next.start < cutter->next.end)
			return;
	cutter->next.start = UINT64_MAX;
}

static void pass_fdes(struct cutter *cutter, uint64_t address)
{
	while (cutter->next.start <= address) {
		cutter->open_index = cutter->next_index++;
		cutter->open_end = cutter->next.end;
		read_next_fde(cutter);
	}
}

/*
 * Assembly may leave out a function's type: a label names it if a frame table entry starts there.
 */
static void take_names(struct cutter *cutter, struct region *region, bool starts_fde)
{
	while (cutter->symbol < cutter->symbols_end && cutter->symbol->address < region->start)
		cutter->symbol++;
	region->names = cutter->symbol;
	for (; cutter->symbol < cutter->symbols_end && cutter->symbol->address == region->start;
	     cutter->symbol++)
		region->name_count += cutter->symbol->is_function;
	if (!region->name_count && starts_fde && region->names < cutter->symbol)
		region->name_count = region->names->is_label;
}

static uint64_t next_function_symbol(struct cutter *cutter, uint64_t limit)
{
	while (cutter->symbol < cutter->symbols_end && cutter->symbol->address < limit) {
		if (cutter->symbol->is_function)
			return cutter->symbol->address;
		cutter->symbol++;
	}
	return limit;
}

static struct region cut_region(struct cutter *cutter, uint64_t start, uint64_t limit)
{
	struct region region = { .start = start, .fde = NO_FDE };
	bool starts_fde = cutter->next.start == start;

	pass_fdes(cutter, start);
	take_names(cutter, &region, starts_fde);
	limit = MIN(limit, cutter->next.start);
	if (start < cutter->open_end) {
		region.fde = cutter->open_index;
		limit = MIN(limit, cutter->open_end);
	} else if (region.name_count && region.names->size) {
		limit = start + MIN(limit - start, region.names->size);
	}
	region.end = next_function_symbol(cutter, limit);
	if (region.name_count || region.fde != NO_FDE)
		region.kind = REGION_FUNCTION;
	return region;
}

void lay_out_image(struct code_map *map, const struct symbols *symbols)
{
	g_autoptr(GArray) stretches = find_stretches(map->image);
	const struct symbol *first = (const struct symbol *)symbols->list->data;
	struct cutter cutter = {
		.map = map,
		.symbol = first,
		.symbols_end = first ? first + symbols->list->len : NULL,
		.fde_count = eh_frame_count(&map->image->frames),
	};
	uint64_t at = 0;

	read_next_fde(&cutter);
	for (guint i = 0; i < stretches->len; i++) {
		const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);

		for (at = MAX(at, stretch->start); at < stretch->end;) {
			struct region region = cut_region(&cutter, at, stretch->end);

			region.role = stretch->role;
			if (stretch->is_plt)
				region.kind = REGION_PLT;
			g_array_append_val(map->regions, region);
			at = region.end;
		}
	}
}
