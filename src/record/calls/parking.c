#include "record/calls/parking.h"

#include "base/compare.h"
#include "base/lock.h"

enum {
	MAX_FRAMES = 1 << 20,
	MAX_CANDIDATES = 64,
};

static int compare(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const struct parked *a = left, *b = right;

	return COMPARE(a->position, b->position) ?: COMPARE(a->serial, b->serial);
}

void parking_init(struct parking *parking)
{
	*parking = (struct parking){ .by_position = g_tree_new_full(compare, NULL, g_free, NULL) };
}

void parking_clear(struct parking *parking)
{
	g_tree_unref(parking->by_position);
}

struct parked *parked_new(size_t count)
{
	struct parked *parked = g_malloc(sizeof(*parked) + count * sizeof(struct frame));

	*parked = (struct parked){ .count = count, .age.data = parked };
	return parked;
}

static struct parked *take(struct parking *parking, struct parked *parked)
{
	g_tree_steal(parking->by_position, parked);
	g_queue_unlink(&parking->by_age, &parked->age);
	parking->frames -= parked->count;
	return parked;
}

void parking_add(struct parking *parking, struct parked *parked)
{
	LOCKED(&parking->lock);

	while (parking->frames + parked->count > MAX_FRAMES && parking->by_age.head)
		g_free(take(parking, parking->by_age.head->data));
	parked->position = frame_position(&parked->frames[parked->count - 1]);
	parked->serial = ++parking->serials;
	parking->frames += parked->count;
	g_tree_insert(parking->by_position, parked, NULL);
	g_queue_push_tail_link(&parking->by_age, &parked->age);
}

/* The newest of the stacks whose innermost call lies highest, at or below `position`. */
static GTreeNode *at_or_below(struct parking *parking, uint64_t position)
{
	GTreeNode *above =
		g_tree_upper_bound(parking->by_position,
	                           &(struct parked){ .position = position, .serial = UINT64_MAX });

	return above ? g_tree_node_previous(above) : g_tree_node_last(parking->by_position);
}

static bool holds_entry_of(const struct parked *parked, struct event exit)
{
	for (size_t i = parked->count; i-- > 0;) {
		const struct frame *frame = &parked->frames[i];

		if (frame_position(frame) > event_value(exit.word))
			break;
		if (frame_ends_with(frame, exit.word) && frame->time <= exit.time)
			return true;
	}
	return false;
}

struct parked *parking_take_for_exit(struct parking *parking, struct event exit)
{
	LOCKED(&parking->lock);
	GTreeNode *node = at_or_below(parking, event_value(exit.word));

	for (int tries = 0; node && tries < MAX_CANDIDATES; tries++) {
		if (holds_entry_of(g_tree_node_key(node), exit))
			return take(parking, g_tree_node_key(node));
		node = g_tree_node_previous(node);
	}
	return NULL;
}

struct parked *parking_take_for_entry(struct parking *parking, struct event entry)
{
	LOCKED(&parking->lock);
	uint64_t position = event_value(entry.word);
	/* A tail call is at the very position of the call that jumped. */
	GTreeNode *nearest = g_tree_lower_bound(
		parking->by_position,
		&(struct parked){ .position = position + (event_kind(entry.word) != EVENT_TAIL) });

	if (!nearest)
		return NULL;

	struct parked *newest = g_tree_node_key(
		at_or_below(parking, ((struct parked *)g_tree_node_key(nearest))->position));
	if (newest->position - position > NEAR_POSITIONS || newest->time > entry.time)
		return NULL;
	return take(parking, newest);
}
