#include "runtime/meters/rivals.h"

#include "base/hash.h"

enum {
	SET_BITS = 14,
	WAYS = 4,
	FREE = 0,
	BUSY = 2, /* keys are odd */
};

struct set {
	_Atomic uint32_t next_victim;
	_Atomic uint64_t keys[WAYS];
	struct call calls[WAYS];
};

static void *_Atomic sets;

static uint64_t key_of(uint64_t position, uint64_t owner)
{
	return (position * HASH_MULTIPLIER + owner) * HASH_MULTIPLIER | 1;
}

static struct set *set_of(uint64_t key)
{
	struct set *all = map_sparse_once(&sets, sizeof(*all) << SET_BITS, false);

	return all ? &all[key >> (64 - SET_BITS)] : NULL;
}

/* Returns the way that held `key` and is now the caller's, or WAYS. */
static unsigned take_way(struct set *set, uint64_t key)
{
	for (unsigned way = 0; way < WAYS; way++)
		if (atomic_compare_exchange_strong(&set->keys[way], &(uint64_t){ key }, BUSY))
			return way;
	return WAYS;
}

static unsigned take_room(struct set *set, uint64_t key)
{
	unsigned way = take_way(set, key);

	if (way == WAYS)
		way = take_way(set, FREE);
	if (way < WAYS)
		return way;
	way = set->next_victim++ % WAYS;
	return atomic_exchange(&set->keys[way], BUSY) == BUSY ? WAYS : way;
}

void rivals_set_aside(struct call *call)
{
	uint64_t key = key_of(call->position, call->owner);
	struct set *set = set_of(key);
	unsigned way = set ? take_room(set, key) : WAYS;

	call->has_rivals = true;
	if (way == WAYS)
		return;
	set->calls[way] = *call;
	set->calls[way].tails = 0; /* Their records stay behind, for the next call to overwrite. */
	set->keys[way] = key;
}

static bool take_out(uint64_t position, uint64_t owner, struct call *call)
{
	uint64_t key = key_of(position, owner);
	struct set *set = set_of(key);
	unsigned way = set ? take_way(set, key) : WAYS;

	if (way == WAYS)
		return false;
	*call = set->calls[way];
	set->keys[way] = FREE;
	return true;
}

bool rivals_bring_back(struct call *call, const struct binding *binding, uint64_t owner)
{
	struct call rival;

	if (!take_out(call->position, owner, &rival)) {
		if (call->binding == binding && call->owner == UNKNOWN_OWNER)
			return true;
		if (!take_out(call->position, UNKNOWN_OWNER, &rival))
			return false;
	}
	if (rival.binding != binding)
		return false;
	if (call->binding)
		rivals_set_aside(call);
	*call = rival;
	return true;
}
