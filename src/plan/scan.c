/* scan.c: decodes every region once, on all cores, and notes what each instruction refers to. */
#include "base/compare.h"
#include "plan/frame_tracker.h"

enum {
	BYTES_PER_THREAD = 256 << 10, /* less does not pay for starting one */
	MAX_THREADS = 16,
	REGIONS_PER_BATCH = 128,
};

/* A scanner writes only to the regions that it took, to the marks, and to arrays of its own. */
struct scanner {
	struct code_map *map;
	gint *next_region;
	GThread *thread;
	GArray *uses, *edges, *tables;
};

struct region_scan {
	struct scanner *scanner;
	struct region *region;
	uint32_t index;
	struct frame_tracker frame;
	bool takes_own_label;
	bool follows_epilogue;       /* with no branch in between */
	int64_t smallest_jump_frame; /* among its indirect jumps */
};

static bool is_within(const struct region *region, uint64_t address)
{
	return region->start <= address && address < region->end;
}

static void note_use(struct region_scan *scan, const struct instruction *instruction, uint64_t slot)
{
	const struct imports *imports = scan->scanner->map->imports;
	struct import_use use = { instruction->address, imports_find(imports, slot), scan->index };

	if (use.import == NO_IMPORT || instruction->size > PATCH_MAX_WRITTEN ||
	    instruction->is_fixed)
		return;

	bool is_profiler = import_at(imports, use.import)->is_profiler;

	if (is_profiler ? instruction->flow == FLOW_CALL : !instruction->is_direct) {
		scan->region->calls_profiler |= is_profiler;
		g_array_append_val(scan->scanner->uses, use);
	}
}

/* The slot through which the PLT entry at `address` jumps, or 0 if it is no such thing. */
static uint64_t slot_behind(const struct image *image, uint64_t address)
{
	struct instruction first;

	if (!instruction_decode(image_bytes(image, address), address, &first))
		return 0;
	address += first.size;
	if (first.is_entry_mark &&
	    !instruction_decode(image_bytes(image, address), address, &first))
		return 0;
	return first.flow == FLOW_JUMP ? first.reference : 0;
}

static void note_direct(struct region_scan *scan, const struct instruction *instruction)
{
	struct code_map *map = scan->scanner->map;
	uint64_t target = instruction->target;

	if (instruction->flow == FLOW_CALL) {
		code_map_mark(map, target, MARK_CALLED);
		if (map->imports && map->imports->has_profiler)
			note_use(scan, instruction, slot_behind(map->image, target));
	} else if (target == scan->region->start && scan->follows_epilogue) {
		code_map_mark(map, target, MARK_CALLED); /* No loop runs the prologue again. */
	} else if (is_within(scan->region, target)) {
		code_map_mark(map, target, MARK_LOCAL);
	} else {
		/* clang sends what cannot happen to the end of the function. */
		struct edge edge = {
			.to = target,
			.from = scan->index,
			.has_frame = scan->frame.from_stack_pointer != ARCH_ENTRY_FRAME_SIZE &&
			             target != scan->region->end,
		};

		code_map_mark(map, target, MARK_OUTSIDE);
		g_array_append_val(scan->scanner->edges, edge);
	}
}

static void note_table(struct region_scan *scan, uint64_t address, bool is_relative)
{
	struct table table = { address, scan->index, is_relative };

	g_array_append_val(scan->scanner->tables, table);
}

static void note_address(struct region_scan *scan, uint64_t address, enum mark mark)
{
	code_map_mark(scan->scanner->map, address, mark);
	scan->takes_own_label |= address != scan->region->start && is_within(scan->region, address);
}

static void note_reference(struct region_scan *scan, const struct instruction *instruction)
{
	struct code_map *map = scan->scanner->map;

	if (instruction->takes_address) {
		note_address(scan, instruction->reference, MARK_OUTSIDE);
		note_table(scan, instruction->reference, true);
		return;
	}
	/* Code that is read as data must stay as it is, even at a function's start. */
	code_map_mark(map, instruction->reference + 1, MARK_OUTSIDE);
	if (map->imports && (instruction->flow != FLOW_NEXT || instruction->loaded_register))
		note_use(scan, instruction, instruction->reference);
}

static void note_instruction(struct region_scan *scan, const struct instruction *instruction)
{
	if (instruction->is_direct) {
		note_direct(scan, instruction);
	} else if (instruction->reference) {
		note_reference(scan, instruction);
	} else if (instruction->flow == FLOW_JUMP) {
		scan->smallest_jump_frame =
			MIN(scan->smallest_jump_frame, scan->frame.from_stack_pointer);
		if (instruction->constants[1])
			note_table(scan, instruction->constants[1], false);
	}
	if (scan->scanner->map->image->is_position_dependent)
		for (size_t i = 0; i < G_N_ELEMENTS(instruction->constants); i++)
			if (instruction->constants[i])
				note_address(scan, instruction->constants[i], MARK_GUESSED);
	if (touches_return_address(&scan->frame, instruction))
		scan->region->is_exposed = true;
}

static void step_over(struct region_scan *scan, const struct instruction *instruction)
{
	bool had_frame = scan->frame.from_stack_pointer != ARCH_ENTRY_FRAME_SIZE;

	frame_tracker_step(&scan->frame, instruction);
	scan->follows_epilogue = instruction->flow == FLOW_NEXT &&
	                         (scan->follows_epilogue || had_frame) &&
	                         scan->frame.from_stack_pointer == ARCH_ENTRY_FRAME_SIZE;
}

static void scan_region(struct scanner *scanner, uint32_t index)
{
	struct region *region = region_at(scanner->map, index);
	struct bytes segment = image_bytes(scanner->map->image, region->start);
	struct bytes code = take_bytes(&segment, region->end - region->start);
	struct region_scan scan = { scanner, region, index, .smallest_jump_frame = INT64_MAX };
	bool is_padding = region->kind == REGION_GAP;

	if (!frame_tracker_start(&scan.frame, scanner->map->image, region) &&
	    region->kind == REGION_FUNCTION)
		region->kind = REGION_FRAGMENT;

	while (bytes_left(&code)) {
		struct instruction instruction;

		if (!instruction_decode(code, region->end - bytes_left(&code), &instruction)) {
			region->is_undecodable = region->falls_through = true;
			is_padding = false;
			code.at++;
			continue;
		}
		note_instruction(&scan, &instruction);
		step_over(&scan, &instruction);
		is_padding &= instruction.is_padding;
		region->falls_through = instruction_falls_through(&instruction);
		code.at += instruction.size;
	}
	frame_tracker_finish(&scan.frame);
	if (is_padding)
		region->kind = REGION_PADDING;
	if (scan.takes_own_label && scan.smallest_jump_frame != INT64_MAX)
		region->computed_jump_frame = CLAMP(scan.smallest_jump_frame, 1, FRAME_UNKNOWN);
}

static void *scan_batches(void *data)
{
	struct scanner *scanner = data;
	uint32_t count = scanner->map->regions->len, first;

	while ((first = g_atomic_int_add(scanner->next_region, REGIONS_PER_BATCH)) < count)
		for (uint32_t i = first; i < MIN(first + REGIONS_PER_BATCH, count); i++)
			scan_region(scanner, i);
	return NULL;
}

static void move_into(GArray *all, GArray *part)
{
	g_array_append_vals(all, part->data, part->len);
	g_array_unref(part);
}

void scan_code(struct code_map *map)
{
	struct scanner scanners[MAX_THREADS];
	size_t count = CLAMP((map->end - map->start) / BYTES_PER_THREAD, 1, MAX_THREADS);
	gint next_region = 0;

	if (count > 1)
		count = MIN(count, g_get_num_processors());
	for (size_t i = 0; i < count; i++) {
		scanners[i] = (struct scanner){
			.map = map,
			.next_region = &next_region,
			.uses = g_array_new(FALSE, FALSE, sizeof(struct import_use)),
			.edges = g_array_new(FALSE, FALSE, sizeof(struct edge)),
			.tables = g_array_new(FALSE, FALSE, sizeof(struct table)),
		};
		if (i > 0)
			scanners[i].thread =
				g_thread_try_new("scan", scan_batches, &scanners[i], NULL);
	}
	for (size_t i = 0; i < count; i++) {
		if (scanners[i].thread)
			g_thread_join(scanners[i].thread);
		else
			scan_batches(&scanners[i]);
		move_into(map->uses, scanners[i].uses);
		move_into(map->edges, scanners[i].edges);
		move_into(map->tables, scanners[i].tables);
	}
	g_array_sort(map->uses, compare_leading_u64);
}
