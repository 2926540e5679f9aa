#include "plan/site.h"

#include <string.h>

#define TOO_SHORT "too short for a jump, with no padding in reach"
#define ENTERED "other code may jump into its first bytes"
#define LOOPS "a loop that cannot be moved leads back into its first bytes"
#define CALLS_EARLY "a call would return into its first bytes"
#define UNMOVABLE "it starts with an instruction that cannot be moved"
#define UNDECODABLE "it holds data or unknown instructions"
#define HEMMED_IN "a call or the target of a jump lies too close on both sides of its nop"

static bool refuse(struct site *site, const char *reason)
{
	site->reason = reason;
	return false;
}

static bool settle_on(struct site *site, enum site_method method)
{
	site->method = method;
	site->reason = NULL;
	return true;
}

static uint64_t site_start(const struct code_map *map, const struct region *function)
{
	struct instruction first;
	bool has_mark =
		region_decode(map, function, function->start, &first) && first.is_entry_mark;

	return function->start + (has_mark ? first.size : 0);
}

/* Instructions that the compiler left there for a tracer, and that need not run at all. */
static bool find_spare_room(const struct code_map *map, const struct region *function,
                            struct site *site)
{
	struct instruction instruction = { 0 };

	for (site->end = site->start; site->end < site->start + ARCH_JUMP_SIZE;
	     site->end += instruction.size)
		if (!region_decode(map, function, site->end, &instruction) ||
		    tracepoint_site_at(map->tracepoints, site->end) ||
		    !(instruction.is_nop || code_map_calls_profiler_at(map, site->end)))
			return false;
	/* Nops that only align a loop do as well, but then nothing may jump to their middle. */
	if (code_map_marks(map, site->start + 1, site->start + ARCH_JUMP_SIZE) & ~MARK_GUESSED)
		return false;
	return settle_on(site, instruction.is_nop ? SITE_SLED : SITE_FENTRY);
}

/* The branches of a loop into the moved code must move too, to go on reaching it. */
static void take_in_loops(const struct code_map *map, const struct region *function,
                          struct site *site)
{
	struct instruction instruction;

	if (!(code_map_marks(map, function->start, site->end) & MARK_LOCAL))
		return;
	for (uint64_t at = site->end; region_decode(map, function, at, &instruction);
	     at += instruction.size)
		if (instruction.is_direct && instruction.flow != FLOW_CALL &&
		    function->start <= instruction.target && instruction.target < site->end)
			site->end = at + instruction.size;
}

struct move_check {
	const struct code_map *map;
	const struct region *function;
	const struct site *site;
	uint64_t overwritten_end;
	int64_t frame;
	bool follows_exit;
	/* In mid-function, where the branches that lead to it do not move with it. */
	bool is_inside;
};

static const char *check_entries(const struct move_check *check, const struct instruction *next)
{
	uint64_t at = next->address;
	unsigned marks = code_map_marks(check->map, at, at + 1);
	uint32_t computed_frame = check->function->computed_jump_frame;

	if (code_map_marks(check->map, at + 1, at + next->size) & ~MARK_GUESSED)
		return ENTERED;
	/* What points to a call of the profiler is the list that -mrecord-mcount makes. */
	if (at == check->site->start || code_map_calls_profiler_at(check->map, at))
		return NULL;
	if (marks & ~MARK_LOCAL || (marks && check->is_inside))
		return ENTERED;
	/* Code that nothing is seen to reach is reached in some way that we cannot see. */
	if (check->follows_exit && !marks && !next->is_padding && at < check->overwritten_end)
		return ENTERED;
	/* Tables of differences between labels have no shape; a label's frame is the jump's. */
	return computed_frame && check->frame >= computed_frame ? ENTERED : NULL;
}

static const char *check_move(struct move_check *check)
{
	const struct image *image = check->map->image;
	struct instruction next;

	for (uint64_t at = check->site->start; at < check->site->end; at += next.size) {
		if (!region_decode(check->map, check->function, at, &next))
			return UNDECODABLE;

		const char *problem = check_entries(check, &next);

		if (problem)
			return problem;
		if (next.is_fixed || (next.is_direct && !image_segment(image, next.target)) ||
		    (next.reference &&
		     (next.reference < image->start || next.reference > image->end)))
			return UNMOVABLE;
		if (next.flow == FLOW_CALL && at + next.size < check->site->end &&
		    !code_map_calls_profiler_at(check->map, at))
			return CALLS_EARLY;
		check->frame += next.stack_growth;
		if (!next.is_padding)
			check->follows_exit = next.flow == FLOW_JUMP || next.flow == FLOW_RETURN;
	}
	return NULL;
}

/* Padding is used up from its front, by moving its start. */
static uint64_t room_in(const struct region *region)
{
	return region->kind == REGION_PADDING ? region->end - region->start : 0;
}

static uint64_t room_after(const struct code_map *map, uint32_t index)
{
	const struct region *function = region_at(map, index);

	if (index + 1 == map->regions->len || function[1].start != function->end)
		return 0;
	return room_in(function + 1);
}

/* Sets site.end so that the first `size` bytes can be overwritten. */
static bool clear_room(struct code_map *map, uint32_t index, struct site *site, size_t size)
{
	struct region *function = region_at(map, index);
	uint64_t overwritten_end = site->start + size;
	struct instruction instruction;

	if (function->is_undecodable)
		return refuse(site, UNDECODABLE);
	if (function->is_reentered)
		return refuse(site, LOOPS);
	if (overwritten_end > function->end + room_after(map, index) ||
	    site->start == function->end)
		return refuse(site, TOO_SHORT);

	site->end = site->start;
	while (site->end < overwritten_end && region_decode(map, function, site->end, &instruction))
		site->end += instruction.size;

	uint64_t end_without_loops = site->end;

	take_in_loops(map, function, site);
	if (site->end - site->start > SITE_MAX_MOVED)
		return refuse(site, LOOPS);

	struct move_check check = { map,   function, site, overwritten_end, ARCH_ENTRY_FRAME_SIZE,
		                    false, false };
	const char *problem = check_move(&check);

	if (problem)
		return refuse(site, site->end == end_without_loops ? problem : LOOPS);
	if (overwritten_end > function->end)
		function[1].start = overwritten_end;
	return true;
}

bool site_find(struct code_map *map, uint32_t function, struct site *site)
{
	*site = (struct site){ .start = site_start(map, region_at(map, function)) };
	return find_spare_room(map, region_at(map, function), site) ||
	       (clear_room(map, function, site, ARCH_JUMP_SIZE) && settle_on(site, SITE_PROLOGUE));
}

/* The lowest padding with room in reach, which leaves the most for the functions that follow. */
static struct region *find_island(const struct code_map *map, uint32_t index, uint64_t jump_end)
{
	while (index > 0 && region_at(map, index - 1)->start + ARCH_SHORT_JUMP_REACH >= jump_end)
		index--;
	for (; index < map->regions->len; index++) {
		struct region *region = region_at(map, index);

		if (region->start > jump_end + ARCH_SHORT_JUMP_REACH)
			break;
		/* The short jump itself may spill into the padding after a tiny function. */
		if (room_in(region) >= ARCH_JUMP_SIZE &&
		    (region->start >= jump_end || region->end + ARCH_SHORT_JUMP_SIZE <= jump_end))
			return region;
	}
	return NULL;
}

static bool use_island(struct region *padding, struct site *site)
{
	if (!padding)
		return false;
	site->island = padding->start;
	padding->start += ARCH_JUMP_SIZE;
	return settle_on(site, SITE_PROLOGUE);
}

bool site_find_with_island(struct code_map *map, uint32_t function, struct site *site)
{
	struct region *padding = find_island(map, function, site->start + ARCH_SHORT_JUMP_SIZE);

	return padding && clear_room(map, function, site, ARCH_SHORT_JUMP_SIZE) &&
	       use_island(padding, site);
}

/* Whether `size` bytes from `start` can be overwritten, moving the nop at `address` with them. */
static bool clear_inside(const struct code_map *map, const struct region *region, uint64_t address,
                         size_t size, struct site *site)
{
	struct move_check check = { map, region, site, site->start + size, INT32_MAX, false, true };
	struct instruction instruction;

	for (site->end = site->start; site->end < MAX(site->start + size, address + 1);
	     site->end += instruction.size)
		if (!region_decode(map, region, site->end, &instruction))
			return false;
	return !check_move(&check);
}

/* A nop among a function's last bytes, whose jump runs on into the padding. */
static bool clear_into_padding(struct code_map *map, uint32_t index, uint64_t address,
                               struct site *site)
{
	struct region *region = region_at(map, index);
	uint64_t end = address + ARCH_JUMP_SIZE;
	struct instruction last = { .address = address };

	while (last.address + last.size < region->end &&
	       region_decode(map, region, last.address + last.size, &last))
		continue;
	site->start = address;
	if (end <= region->end || end > region->end + room_after(map, index) ||
	    (last.flow != FLOW_JUMP && last.flow != FLOW_RETURN) ||
	    !clear_inside(map, region, address, region->end - address, site))
		return false;
	region[1].start = end;
	return settle_on(site, SITE_PROLOGUE);
}

bool site_find_inside(struct code_map *map, uint32_t index, uint64_t address, uint64_t floor,
                      struct site *site)
{
	const struct region *region = region_at(map, index);
	uint64_t starts[ARCH_JUMP_SIZE] = { 0 }; /* of instructions, from the nop backwards */
	struct instruction instruction = { 0 };

	*site = (struct site){ 0 };
	for (uint64_t at = site_start(map, region);
	     at <= address && region_decode(map, region, at, &instruction);
	     at += instruction.size) {
		memmove(starts + 1, starts, sizeof(starts) - sizeof(*starts));
		*starts = at;
	}
	if (region->is_undecodable)
		return refuse(site, "its function holds data or unknown instructions");
	if (*starts != address || !instruction.is_nop)
		return refuse(site, "its note does not point to a nop");
	for (size_t i = 0; i < ARCH_JUMP_SIZE && starts[i] && starts[i] >= floor; i++) {
		site->start = starts[i];
		if (clear_inside(map, region, address, ARCH_JUMP_SIZE, site))
			return settle_on(site, SITE_PROLOGUE);
	}
	if (address >= floor && clear_into_padding(map, index, address, site))
		return true;
	for (size_t i = 0; i < ARCH_SHORT_JUMP_SIZE && starts[i] && starts[i] >= floor; i++) {
		site->start = starts[i];
		if (clear_inside(map, region, address, ARCH_SHORT_JUMP_SIZE, site) &&
		    use_island(find_island(map, index, site->start + ARCH_SHORT_JUMP_SIZE), site))
			return true;
	}
	return refuse(site, region->computed_jump_frame
	                            ? "its function jumps to labels that it computes"
	                            : HEMMED_IN);
}
