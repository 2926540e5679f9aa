#include "plan/builder.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compare.h"
#include "plan/tracepoints.h"

struct patch_pair {
	struct plan_patch first, follower;
};

#define NEW_ARRAY(type) g_array_new(FALSE, FALSE, sizeof(type))

struct builder *builder_new(struct planner *planner, const struct image *image)
{
	struct builder *builder = g_new(struct builder, 1);

	*builder = (struct builder){
		.image = image,
		.stubs = g_byte_array_new(),
		.planner = planner,
		.captures = g_byte_array_new(),
		.fixups = NEW_ARRAY(struct plan_fixup),
		.patches = NEW_ARRAY(struct patch_pair),
		.probes = NEW_ARRAY(struct plan_probe),
		.hooks = NEW_ARRAY(struct plan_hook),
		.origins = NEW_ARRAY(struct plan_origin),
		.callers = NEW_ARRAY(struct plan_caller),
		.adjustments = NEW_ARRAY(struct plan_adjustment),
	};
	return builder;
}

void builder_free(struct builder *builder)
{
	g_byte_array_unref(builder->stubs);
	g_byte_array_unref(builder->captures);
	g_array_unref(builder->fixups);
	g_array_unref(builder->patches);
	g_array_unref(builder->probes);
	g_array_unref(builder->hooks);
	g_array_unref(builder->origins);
	g_array_unref(builder->callers);
	g_array_unref(builder->adjustments);
	g_free(builder);
}

static void fill(GByteArray *bytes, uint8_t value, size_t count)
{
	g_byte_array_set_size(bytes, bytes->len + count);
	memset(bytes->data + bytes->len - count, value, count);
}

uint32_t builder_begin_stub(struct builder *builder)
{
	if (builder->stubs->len == 0)
		fill(builder->stubs, 0, ENTRY_COUNT * sizeof(uint64_t));
	fill(builder->stubs, ARCH_TRAP_BYTE, -builder->stubs->len % ARCH_STUB_ALIGNMENT);
	return builder->stubs->len;
}

struct snippet builder_snippet(const struct builder *builder)
{
	return (struct snippet){ .at = builder->stubs->len, .module_start = builder->image->start };
}

void builder_append(struct builder *builder, const struct snippet *snippet, uint32_t origin,
                    bool resumes_here)
{
	struct plan_origin first = { snippet->at, origin, 0, resumes_here };

	g_byte_array_append(builder->stubs, snippet->bytes, snippet->size);
	g_array_append_vals(builder->fixups, snippet->fixups, snippet->fixup_count);
	g_array_append_val(builder->origins, first);
	g_array_append_vals(builder->origins, snippet->steps, snippet->step_count);
}

struct plan_patch builder_patch(const struct builder *builder, uint64_t start, uint64_t end)
{
	struct plan_patch patch = {
		.at = builder_offset(builder, start),
		.expected_size = MIN(end - start, PATCH_MAX_EXPECTED),
	};

	image_read(builder->image, start, patch.expected, patch.expected_size);
	return patch;
}

void builder_add_patch(struct builder *builder, const struct plan_patch *patch,
                       const struct plan_patch *follower)
{
	struct patch_pair pair = { .first = *patch };

	if (follower) {
		pair.follower = *follower;
		pair.follower.needs_previous = true;
	}
	g_array_append_val(builder->patches, pair);
}

void builder_add_adjustment(struct builder *builder, uint64_t address, enum adjustment_kind kind,
                            uint64_t site)
{
	struct plan_adjustment adjustment = { builder_offset(builder, address), kind,
		                              builder->stubs->len, builder_offset(builder, site) };

	g_array_append_val(builder->adjustments, adjustment);
}

void builder_add_callers(struct builder *builder, uint64_t start, uint64_t end,
                         enum caller_kind kind)
{
	GArray *callers = builder->callers;
	struct plan_caller next = { builder_offset(builder, start), builder_offset(builder, end),
		                    kind };
	struct plan_caller *last =
		callers->len ? &g_array_index(callers, struct plan_caller, callers->len - 1) : NULL;

	if (last && last->end == next.start && last->kind == kind)
		last->end = next.end;
	else
		g_array_append_val(callers, next);
}

static int compare_pairs(const void *left, const void *right)
{
	const struct patch_pair *a = left, *b = right;

	return COMPARE(a->first.at, b->first.at);
}

static GArray *ordered_patches(struct builder *builder)
{
	GArray *patches =
		g_array_sized_new(FALSE, FALSE, sizeof(struct plan_patch), builder->patches->len);

	g_array_sort(builder->patches, compare_pairs);
	for (guint i = 0; i < builder->patches->len; i++) {
		const struct patch_pair *pair =
			&g_array_index(builder->patches, struct patch_pair, i);

		g_array_append_val(patches, pair->first);
		if (pair->follower.needs_previous)
			g_array_append_val(patches, pair->follower);
	}
	return patches;
}

static GArray *patched_segments(const struct builder *builder, const GArray *patches)
{
	GArray *segments = NEW_ARRAY(struct plan_segment);
	const struct segment *last = NULL;
	uint64_t page_mask = getpagesize() - 1;

	for (guint i = 0; i < patches->len; i++) {
		uint64_t address =
			builder->image->start + g_array_index(patches, struct plan_patch, i).at;

		if (last && address < last->end)
			continue;
		last = image_segment(builder->image, address);

		struct plan_segment segment = {
			.start = builder_offset(builder, last->start & ~page_mask),
			.end = builder_offset(builder, (last->end + page_mask) & ~page_mask),
			.protection = PROT_EXEC | (last->flags & PF_R ? PROT_READ : 0) |
			              (last->flags & PF_W ? PROT_WRITE : 0),
		};

		g_array_append_val(segments, segment);
	}
	return segments;
}

static struct plan_array pack_items(GByteArray *block, const void *items, size_t count, size_t size)
{
	struct plan_array array = { block->len, count };

	g_byte_array_append(block, items, count * size);
	fill(block, 0, -block->len % sizeof(uint64_t));
	return array;
}

static struct plan_array pack(GByteArray *block, GArray *items)
{
	return pack_items(block, items->data, items->len, g_array_get_element_size(items));
}

struct plan *builder_finish(struct builder *builder, uint64_t first_location, uint32_t flags)
{
	const struct image *image = builder->image;
	g_autoptr(GArray) patches = ordered_patches(builder);
	g_autoptr(GArray) segments = patched_segments(builder, patches);
	GByteArray *block = g_byte_array_new();
	struct plan plan = {
		.flags = flags,
		.start = image->start,
		.span = image->end - image->start,
		.eh_frame_hdr = image->frames.header ? image->frames.header - image->start : 0,
		.first_location = first_location,
		.tracepoint_sites =
			tracepoint_section(image, PWIRE_SITE_SECTION_, sizeof(struct pwire_site)),
		.tracepoint_enums = tracepoint_section(image, PWIRE_ENUM_SECTION_, sizeof(void *)),
	};

	fill(block, 0, sizeof(plan));
	plan.stubs = pack_items(block, builder->stubs->data, builder->stubs->len, 1);
	plan.captures = pack_items(block, builder->captures->data, builder->captures->len, 1);
	plan.fixups = pack(block, builder->fixups);
	plan.patches = pack(block, patches);
	plan.segments = pack(block, segments);
	plan.probes = pack(block, builder->probes);
	plan.hooks = pack(block, builder->hooks);
	plan.origins = pack(block, builder->origins);
	plan.callers = pack(block, builder->callers);
	plan.adjustments = pack(block, builder->adjustments);
	plan.size = block->len;
	memcpy(block->data, &plan, sizeof(plan));
	return (struct plan *)g_byte_array_free(block, FALSE);
}
