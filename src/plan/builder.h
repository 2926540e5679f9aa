/* builder.h: collects the parts of a plan in any order, and packs them into one block. */
#pragma once

#include "arch/arch.h"
#include "binary/image.h"

struct builder {
	const struct image *image;
	struct planner *planner;
	GByteArray *stubs, *captures;
	GArray *fixups, *patches, *probes, *hooks, *origins, *callers, *adjustments;
};

struct builder *builder_new(struct planner *planner, const struct image *image);
void builder_free(struct builder *builder);
DEFINE_AUTO(builder)

static inline uint32_t builder_offset(const struct builder *builder, uint64_t address)
{
	return address - builder->image->start;
}

/* The place of the next snippet. */
static inline uint32_t builder_place(const struct builder *builder)
{
	return builder->stubs->len | PLACE_IN_STUBS;
}

/* Aligns the next snippet, and returns its stub offset. */
uint32_t builder_begin_stub(struct builder *builder);

/* Emit into the snippet that the first returns, and hand it to the second. */
struct snippet builder_snippet(const struct builder *builder);
void builder_append(struct builder *builder, const struct snippet *snippet, uint32_t origin,
                    bool resumes_here);

/* A patch that expects what the file has from `start` to `end`, and writes nothing yet. */
struct plan_patch builder_patch(const struct builder *builder, uint64_t start, uint64_t end);

/* `follower`, unless NULL, is written only once `patch` has been. */
void builder_add_patch(struct builder *builder, const struct plan_patch *patch,
                       const struct plan_patch *follower);

/* Its stub is the next snippet. */
void builder_add_adjustment(struct builder *builder, uint64_t address, enum adjustment_kind kind,
                            uint64_t site);

/* In order of address. */
void builder_add_callers(struct builder *builder, uint64_t start, uint64_t end,
                         enum caller_kind kind);

/* Free the result with g_free(). */
struct plan *builder_finish(struct builder *builder, uint64_t first_location, uint32_t flags);
