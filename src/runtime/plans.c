#include "runtime/plans.h"

#include <string.h>

#include "runtime/session.h"
#include "runtime/sys.h"

struct copy {
	const struct copy *next;
	struct plan plan; /* last: its arrays follow */
};

static const struct copy *copies;

bool plan_equals(const struct plan *a, const struct plan *b)
{
	return a == b || (a->size == b->size && memcmp(a, b, a->size) == 0);
}

const struct plan *plan_keep(const struct plan *plan)
{
	if (!bulletin->is_attached)
		return plan;
	for (const struct copy *known = copies; known; known = known->next)
		if (plan_equals(&known->plan, plan))
			return &known->plan;

	struct copy *copy = map_private(0, offsetof(struct copy, plan) + plan->size, MAP_POPULATE);

	if (!copy)
		return NULL;
	memcpy(&copy->plan, plan, plan->size);
	copy->next = copies;
	copies = copy;
	return &copy->plan;
}
