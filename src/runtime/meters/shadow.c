#include "runtime/meters/shadow.h"

void *_Atomic shadow_root[1 << BRANCH_BITS];

struct call *shadow_at(uint64_t position, unsigned level)
{
	uint64_t key = level * (EVENT_MAX_VALUE + 1) + position;
	struct call *call = shadow_find(key);

	if (call)
		return call;

	void *_Atomic *branch = map_sparse_once(&shadow_root[key >> (LEAF_BITS + BRANCH_BITS)],
	                                        sizeof(shadow_root), true);
	if (branch)
		map_sparse_once(&branch[(key >> LEAF_BITS) % (1 << BRANCH_BITS)],
		                sizeof(*call) << LEAF_BITS, false);
	return shadow_find(key);
}
