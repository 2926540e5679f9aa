#include "runtime/heap/events.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/stacks.h"

static void report(enum heap_op op, const struct frame_state *site, const char *pool,
                   struct heap_block block)
{
	struct heap_pool_block payload = { .block = block };

	if (!block.address || !heap_is_recording())
		return;
	for (size_t i = 0; pool && i < POOL_NAME_SIZE - 1 && pool[i]; i++)
		payload.pool[i] = pool[i];

	struct held_stack stack = stack_hold(site);

	heap_write(op, FAMILY_POOL, stack.slot, &payload, sizeof(payload));
	stack_release(stack);
}

void heap_pool_alloc(struct frame_state site, const char *pool, uintptr_t block, size_t requested,
                     size_t allocated)
{
	report(HEAP_ALLOCATE, &site, pool, (struct heap_block){ block, requested, allocated, 0 });
}

void heap_pool_free(struct frame_state site, const char *pool, uintptr_t block)
{
	report(HEAP_FREE, &site, pool, (struct heap_block){ .address = block });
}
