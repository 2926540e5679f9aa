/* turns.h: a binary heap of the threads that wait for their turn. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct turn {
	uint64_t key; /* the least goes first */
	void *owner;
};

struct turns {
	struct turn *heap; /* with room for every thread */
	size_t count;
};

static inline uint64_t turns_first_key(const struct turns *turns)
{
	return turns->count ? turns->heap[0].key : UINT64_MAX;
}

static inline void turns_add(struct turns *turns, struct turn turn)
{
	size_t at = turns->count++;

	for (; at > 0 && turn.key < turns->heap[(at - 1) / 2].key; at = (at - 1) / 2)
		turns->heap[at] = turns->heap[(at - 1) / 2];
	turns->heap[at] = turn;
}

/* There must be one. */
static inline struct turn turns_take(struct turns *turns)
{
	struct turn *heap = turns->heap, first = heap[0], moved = heap[--turns->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < turns->count; at = child) {
		child += child + 1 < turns->count && heap[child + 1].key < heap[child].key;
		if (moved.key <= heap[child].key)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
	return first;
}
