#include "plan/stubs.h"

#include <string.h>

#include "plan/arguments/captures.h"
#include "plan/special.h"

struct writer {
	struct builder *builder;
	const struct survey *survey;
	const struct code_map *map;
	uint32_t *import_stubs; /* stub offsets; 0 for an import that is left alone */
	uint32_t *usdt_records; /* stub offsets, by probe */
};

/* The probe's body is whatever is written next, unless the caller changes that. */
static struct plan_probe *write_probe(struct builder *builder, const struct function *function,
                                      enum probe_kind kind, uint32_t origin)
{
	struct snippet snippet = builder_snippet(builder);
	GArray *probes = builder->probes;
	uint32_t capture = kind == PROBE_GUARD
	                           ? 0
	                           : plan_capture(builder->planner, function, builder->captures);
	enum runtime_entry plain = kind == PROBE_TIMED ? ENTRY_PROBE : ENTRY_EXPOSED_PROBE;

	emit_probe(&snippet, probes->len, capture ? ENTRY_CAPTURING_PROBE : plain);
	builder_append(builder, &snippet, origin, false);

	struct plan_probe probe = { function->id, builder_place(builder), kind, capture };

	g_array_append_val(probes, probe);
	return &g_array_index(probes, struct plan_probe, probes->len - 1);
}

static uint32_t write_import_stub(struct builder *builder, const struct import *import,
                                  const struct function *function)
{
	uint32_t stub = builder_begin_stub(builder);

	write_probe(builder, function,
	            needs_real_return_address(import->name) ? PROBE_ENTRY_ONLY : PROBE_TIMED,
	            ORIGIN_NONE);

	struct snippet snippet = builder_snippet(builder);

	emit_slot_jump(&snippet, import->slot);
	builder_append(builder, &snippet, ORIGIN_NONE, false);
	return stub;
}

struct move {
	const struct writer *writer;
	const struct region *function;
	const struct site *site;
	uint64_t first; /* a branch to here, or on into the site, stays in the copy */
	uint32_t places[SITE_MAX_MOVED]; /* of the copies, by offset from the site */
};

static uint32_t destination(const struct move *move, const struct instruction *instruction)
{
	const struct import_use *use = code_map_use_at(move->writer->map, instruction->address);
	uint64_t target = instruction->target;

	if (use && move->writer->import_stubs[use->import])
		return move->writer->import_stubs[use->import] | PLACE_IN_STUBS;
	if (instruction->is_direct && instruction->flow != FLOW_CALL && move->first <= target &&
	    target < move->site->end)
		return move->places[MAX(target, move->site->start) - move->site->start];
	return PLACE_UNCHANGED;
}

/* The library must switch the copy of a tracepoint's nop, which is about to be written. */
static void redirect_tracepoint(const struct writer *writer, uint64_t address)
{
	const struct tracepoint_site *site = tracepoint_site_at(writer->map->tracepoints, address);

	if (site)
		builder_add_adjustment(writer->builder, site->record, ADJUST_MOVED_SITE, address);
}

/* Fires the probes at `address`, and returns the size of that code. */
static uint32_t write_usdt_calls(const struct writer *writer, uint64_t address, bool is_rehearsal)
{
	const GArray *probes = writer->survey->usdt;
	uint32_t origin = builder_offset(writer->builder, address), size = 0;

	for (guint i = probes ? usdt_first_from(probes, address) : 0;
	     probes && i < probes->len && usdt_at(probes, i)->address == address; i++) {
		struct snippet snippet = builder_snippet(writer->builder);

		if (usdt_at(probes, i)->reason)
			continue;
		emit_usdt(&snippet, writer->usdt_records[i], origin);
		if (!is_rehearsal)
			builder_append(writer->builder, &snippet, origin, true);
		size += snippet.size;
	}
	return size;
}

/* Returns whether control runs off the end of the copy. A rehearsal only fills in the places. */
static bool copy_instructions(struct move *move, bool is_rehearsal)
{
	const struct code_map *map = move->writer->map;
	struct builder *builder = move->writer->builder;
	uint32_t next = builder->stubs->len;
	struct instruction instruction;
	bool runs_on = true;

	for (uint64_t at = move->site->start;
	     at < move->site->end && region_decode(map, move->function, at, &instruction);
	     at += instruction.size) {
		move->places[at - move->site->start] = next | PLACE_IN_STUBS;
		next += write_usdt_calls(move->writer, at, is_rehearsal);

		struct snippet snippet = builder_snippet(builder);

		if (instruction.flow == FLOW_CALL && code_map_calls_profiler_at(map, at)) {
			runs_on = true;
			continue;
		}
		emit_moved(&snippet, &instruction, destination(move, &instruction));
		if (!is_rehearsal) {
			redirect_tracepoint(move->writer, at);
			builder_append(builder, &snippet, builder_offset(builder, at), true);
		}
		next += snippet.size;
		runs_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH ||
		          instruction.flow == FLOW_TRAP;
	}
	return runs_on;
}

static void write_moved_code(const struct writer *writer, uint32_t index, const struct site *site)
{
	struct builder *builder = writer->builder;
	struct move move;

	move.writer = writer;
	move.function = region_at(writer->map, index);
	move.site = site;
	move.first =
		site == &writer->survey->targets[index].site ? move.function->start : site->start;
	memset(move.places, 0, (move.site->end - move.site->start) * sizeof(*move.places));
	copy_instructions(&move, true);
	if (copy_instructions(&move, false)) {
		struct snippet snippet = builder_snippet(builder);
		uint32_t rest = builder_offset(builder, move.site->end);

		emit_jump(&snippet, rest);
		builder_append(builder, &snippet, rest, false);
	}
}

static unsigned site_flags(const struct code_map *map, uint32_t region, const struct site *site)
{
	struct instruction first;
	unsigned flags = 0;

	if (region_decode(map, region_at(map, region), site->start, &first) &&
	    site->start + first.size == site->end)
		flags |= PATCH_ONE_INSTRUCTION;
	if (site->method != SITE_PROLOGUE && site->end == site->start + ARCH_JUMP_SIZE)
		flags |= PATCH_SLED;
	for (uint64_t at = site->start; at < site->end; at++)
		if (tracepoint_site_at(map->tracepoints, at))
			flags |= PATCH_MOVES_TRACEPOINT;
	return flags;
}

static void patch_site(const struct writer *writer, uint32_t region, const struct site *site)
{
	struct builder *builder = writer->builder;
	uint32_t stub = builder_begin_stub(builder);
	size_t size = site->island ? ARCH_SHORT_JUMP_SIZE : ARCH_JUMP_SIZE;
	struct plan_patch entry =
		builder_patch(builder, site->start, MAX(site->end, site->start + size));

	entry.flags = site_flags(writer->map, region, site);
	entry.replaced_size = site->end - site->start;
	if (site->island) {
		struct plan_patch island =
			builder_patch(builder, site->island, site->island + ARCH_JUMP_SIZE);

		island.flags = PATCH_ISLAND;
		patch_with_jump(&island, stub);
		patch_with_short_jump(&entry, island.at);
		builder_add_patch(builder, &island, &entry);
	} else {
		patch_with_jump(&entry, stub);
		builder_add_patch(builder, &entry, NULL);
	}
}

static enum probe_kind probe_kind_of(const struct target *target)
{
	if (!target->is_selected)
		return PROBE_GUARD;
	return target->is_exposed ? PROBE_ENTRY_ONLY : PROBE_TIMED;
}

/* The stub is the probe, then the jump to the hook, then the moved code; any may be missing. */
static void write_function(const struct writer *writer, uint32_t index)
{
	const struct target *target = &writer->survey->targets[index];
	struct builder *builder = writer->builder;
	bool moves = target->site.method == SITE_PROLOGUE;
	uint32_t rest = builder_offset(builder, target->site.end);

	patch_site(writer, index, &target->site);
	if (target->is_selected || target->is_guarded) {
		struct plan_probe *probe =
			write_probe(builder, target->function, probe_kind_of(target),
		                    builder_offset(builder, target->site.start));

		if (!moves && !target->hook && !target->allocator)
			probe->body = rest;
	}
	if (target->hook) {
		struct snippet snippet = builder_snippet(builder);

		emit_entry_jump(&snippet, target->hook);
		builder_append(builder, &snippet, ORIGIN_NONE, false);

		struct plan_hook hook = { target->hook, moves ? builder_place(builder) : rest };

		g_array_append_val(builder->hooks, hook);
	}
	if (target->allocator) {
		struct snippet snippet = builder_snippet(builder);

		emit_allocator_hook(&snippet, moves ? BODY_FOLLOWS : rest,
		                    target->allocator->usable_size, target->allocator->traits);
		builder_append(builder, &snippet, ORIGIN_NONE, false);
	}
	if (moves)
		write_moved_code(writer, index, &target->site);
}

static void patch_use(const struct writer *writer, const struct import_use *use)
{
	const struct region *region = region_at(writer->map, use->region);
	const struct target *target = &writer->survey->targets[use->region];
	bool is_profiler = import_at(writer->map->imports, use->import)->is_profiler;
	uint32_t stub = writer->import_stubs[use->import];
	struct instruction instruction;

	if ((!stub && !is_profiler) || (region->is_foreign && region->kind != REGION_PLT) ||
	    region->role == SECTION_LIBRARY || usdt_has_moved(writer->survey->usdt, use->address) ||
	    (target_is_patched(target) && use->address < target->site.end) ||
	    !region_decode(writer->map, region, use->address, &instruction))
		return;

	struct plan_patch patch =
		builder_patch(writer->builder, use->address, use->address + instruction.size);

	patch.flags = PATCH_ONE_INSTRUCTION;
	patch.replaced_size = instruction.size;
	if (is_profiler)
		patch_with_nop(&patch, instruction.size);
	else if (instruction.loaded_register)
		patch_with_address(&patch, stub, &instruction);
	else if (instruction.flow == FLOW_CALL)
		patch_with_call(&patch, stub, instruction.size);
	else
		patch_with_jump(&patch, stub);
	builder_add_patch(writer->builder, &patch, NULL);
}

static void describe_caller(struct builder *builder, const struct region *region)
{
	bool is_code = region->kind == REGION_FUNCTION || region->kind == REGION_FRAGMENT;

	if (region->is_foreign)
		builder_add_callers(builder, region->start, region->end, CALLER_FOREIGN);
	else if (is_code && region->fde == NO_FDE)
		builder_add_callers(builder, region->start, region->end, CALLER_PLAIN);
}

void describe_callers(struct builder *builder, const struct survey *survey)
{
	for (uint32_t i = 0; i < survey->map->regions->len; i++)
		describe_caller(builder, region_at(survey->map, i));
}

static void write_usdt_site(const struct writer *writer, const struct usdt_probe *probe)
{
	if (probe->site.method == SITE_NONE)
		return;
	patch_site(writer, probe->region, &probe->site);
	write_moved_code(writer, probe->region, &probe->site);
}

void write_stubs(struct builder *builder, const struct survey *survey,
                 const struct library_call *const *calls)
{
	const struct code_map *map = survey->map;
	guint import_count = map->imports ? map->imports->list->len : 0;
	g_autofree uint32_t *import_stubs = g_new0(uint32_t, import_count);
	g_autofree uint32_t *usdt_records = usdt_write_records(builder, survey->usdt);
	struct writer writer = { builder, survey, map, import_stubs, usdt_records };

	for (guint i = 0; calls && i < import_count; i++)
		if (calls[i] && calls[i]->is_selected)
			import_stubs[i] = write_import_stub(builder, import_at(map->imports, i),
			                                    calls[i]->function);
	for (uint32_t i = 0; i < map->regions->len; i++)
		if (target_is_patched(&survey->targets[i]))
			write_function(&writer, i);
	describe_callers(builder, survey);
	for (guint i = 0; survey->usdt && i < survey->usdt->len; i++)
		write_usdt_site(&writer, usdt_at(survey->usdt, i));
	for (guint i = 0; import_count && i < map->uses->len; i++)
		patch_use(&writer, &g_array_index(map->uses, struct import_use, i));
}
