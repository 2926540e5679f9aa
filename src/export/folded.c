/* folded.c: a line a stack, "outer;inner weight", for flamegraph.pl and the like. */
#include "base/escape.h"
#include "base/units.h"
#include "export/stacks.h"

static char *frame_label(const struct stack_frame *frame)
{
	char *label = g_strdelimit(printable(frame->name), ";", ':');
	char *last_word = strrchr(label, ' ');

	/* flamegraph.pl would take a number there for the first weight of a comparison. */
	if (last_word && !last_word[1 + strspn(last_word + 1, "0123456789.")])
		*last_word = '_';
	return label;
}

static void put_stack(struct output *out, const struct stacks *stacks, uint32_t id,
                      const GPtrArray *labels, GPtrArray *path)
{
	for (; id; id = stacks_node(stacks, id)->parent)
		g_ptr_array_add(path, labels->pdata[stacks_node(stacks, id)->frame]);
	while (path->len > 0) {
		output_text(out, g_ptr_array_steal_index(path, path->len - 1));
		output_text(out, path->len > 0 ? ";" : " ");
	}
}

bool export_folded(struct export *job, GError **error)
{
	AUTO(stacks) stacks = stacks_collect(job, false, error);
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) path = g_ptr_array_new();

	if (!stacks || !stacks_check_size(stacks, error))
		return false;
	for (uint32_t id = 0; id < stacks->frames->len; id++)
		g_ptr_array_add(labels, frame_label(stacks_frame(stacks, id)));
	for (uint32_t id = 1; id < stacks->nodes->len && !job->out->error; id++) {
		uint64_t weight = stacks_node(stacks, id)->weights[job->measure - stacks->first];

		if (weight == 0)
			continue;
		put_stack(job->out, stacks, id, labels, path);
		append_decimal(job->out->text, weight);
		output_end_line(job->out);
	}
	return true;
}
