#include "runtime/heap/events.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/stacks.h"

static void report(enum heap_op op, struct frame_state site, const char *pool,
                   struct heap_block block)
{
	struct heap_pool_block payload = { .block = block };

	if (!block.address || !heap_is_recording())
		return;
	for (size_t i = 0; pool && i < POOL_NAME_SIZE - 1 && pool[i]; i++)
		payload.pool[i] = pool[i];

	struct held_stack stack = stack_hold(&site);

	heap_write(op, FAMILY_POOL, stack.slot, &payload, sizeof(payload));
	stack_release(stack);
}

void heap_pool_alloc(const struct pwire_event *event, const uint64_t *values)
{
	(void)event;
	report(HEAP_ALLOCATE, ARCH_CALLER_FRAME(), (const char *)values[0],
	       (struct heap_block){ values[1], values[2], values[3], 0 });
}

void heap_pool_free(const struct pwire_event *event, const uint64_t *values)
{
	(void)event;
	report(HEAP_FREE, ARCH_CALLER_FRAME(), (const char *)values[0],
	       (struct heap_block){ .address = values[1] });
}
