#include "runtime/meters/shadow.h"

void *_Atomic shadow_root[1 << BRANCH_BITS];

struct call *shadow_grow(uint64_t key)
{
	void *_Atomic *branch = map_sparse_once(&shadow_root[key >> (LEAF_BITS + BRANCH_BITS)],
	                                        sizeof(shadow_root), true);
	struct call *leaf =
		branch ? map_sparse_once(&branch[(key >> LEAF_BITS) % (1 << BRANCH_BITS)],
	                                 sizeof(*leaf) << LEAF_BITS, false)
		       : NULL;

	return leaf ? &leaf[key % (1 << LEAF_BITS)] : NULL;
}
