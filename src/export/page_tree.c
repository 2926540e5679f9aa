#include "export/page_tree.h"

#include "base/units.h"

enum {
	MAX_DEPTH = 150
};

struct branch {
	uint64_t weights[MAX_WEIGHTS]; /* with all that is below it */
	float share;                   /* the largest, of any weight; 0 if it is too deep */
	uint32_t depth, place;
};

static struct branch *weigh_branches(const struct stacks *stacks)
{
	struct branch *branches = g_new0(struct branch, stacks->nodes->len);

	for (uint32_t id = stacks->nodes->len - 1; id > 0; id--) {
		const struct stack_node *node = stacks_node(stacks, id);

		for (size_t i = 0; i < MAX_WEIGHTS; i++)
			branches[node->parent].weights[i] += branches[id].weights[i] +=
				node->weights[i];
	}
	for (uint32_t id = 1; id < stacks->nodes->len; id++) {
		struct branch *branch = &branches[id];

		branch->depth = branches[stacks_node(stacks, id)->parent].depth + 1;
		for (size_t i = 0; i < MAX_WEIGHTS && branch->depth <= MAX_DEPTH; i++)
			branch->share = MAX(branch->share, (float)branch->weights[i] /
			                                           MAX(branches->weights[i], 1));
	}
	return branches;
}

/* A share that at most `max_nodes` exceed. No node's exceeds its parent's, so they form a tree. */
static float find_cutoff(const struct branch *branches, size_t count, size_t max_nodes)
{
	if (count <= max_nodes)
		return 0;

	g_autofree float *shares = g_new(float, count);
	float low = 0, high = 1;

	for (size_t id = 0; id < count; id++)
		shares[id] = branches[id].share;
	for (int halvings = 0; halvings < 40; halvings++) {
		float middle = halvings ? (low + high) / 2 : 0;
		size_t above = 0, id = 0;

		for (; id < count && above <= max_nodes; id++)
			above += shares[id] > middle;
		*(above > max_nodes ? &low : &high) = middle;
	}
	return high;
}

void append_numbers(GString *json, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		append_decimal(g_string_append_c(json, i ? ',' : '['), numbers[i]);
}

static void append_weights(GString *json, const struct stacks *stacks, const uint64_t *weights)
{
	append_numbers(g_string_append_c(json, ','), weights, stacks->end - stacks->first);
	g_string_append_c(json, ']');
}

const char *spell_tree(GString *json, const struct stacks *stacks, size_t max_nodes,
                       struct string_table *names)
{
	g_autofree struct branch *branches = weigh_branches(stacks);
	float cutoff = find_cutoff(branches, stacks->nodes->len, max_nodes);
	uint32_t count = 0;
	bool is_pruned = cutoff > 0 || stacks->is_thinned;

	g_string_assign(json, "{\"nodes\":[");
	for (uint32_t id = 0; id < stacks->nodes->len; id++) {
		const struct stack_node *node = stacks_node(stacks, id);

		is_pruned |= branches[id].depth > MAX_DEPTH;
		if (id > 0 && branches[id].share <= cutoff)
			continue;
		branches[id].place = count++;

		const uint64_t links[] = {
			branches[node->parent].place,
			id ? string_table_place(names, stacks_frame(stacks, node->frame)->name) : 0
		};

		append_numbers(g_string_append(json, id ? "," : ""), links, G_N_ELEMENTS(links));
		append_weights(json, stacks, node->weights);
		append_weights(json, stacks, branches[id].weights);
		g_string_append_c(json, ']');
	}
	g_string_append_printf(json, "],\"is_pruned\":%s}", is_pruned ? "true" : "false");
	return json->str;
}
