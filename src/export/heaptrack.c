/*
 * heaptrack.c: version 2 of the text that heaptrack's viewers read. Numbers are hexadecimal.
 * Strings (s), frames (i) and stacks (t) count from 1, and pairs of a size and a stack (a) from 0;
 * + and - allocate and free one of those, and c sets the time in ms.
 */
#include <unistd.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/units.h"
#include "export/gzip.h"
#include "export/heap.h"
#include "export/string_table.h"

struct heaptrack {
	struct output *out;
	gzFile file;
	struct stack_tree *tree;
	struct string_table *strings;
	GHashTable *pairs;      /* of struct pair, as keys */
	uint32_t frames, nodes; /* that have been written */
	uint64_t start_ns, ms;
};

struct pair {
	uint64_t bytes;
	uint32_t stack, number;
};

static guint hash_pair(const void *key)
{
	const struct pair *pair = key;

	return hash_two(pair->bytes, pair->stack);
}

static gboolean is_same_pair(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return a->bytes == b->bytes && a->stack == b->stack;
}

static void put_line(GString *out, char kind, const uint64_t *numbers, size_t count)
{
	char *at = text_reserve(out, 2 + count * (HEX_MAX + 1));

	*at++ = kind;
	for (size_t i = 0; i < count; i++) {
		char hex[HEX_MAX];
		size_t size = put_hex(hex, numbers[i]) - hex;

		*at++ = ' ';
		at = mempcpy(at, hex + strlen("0x"), size - strlen("0x"));
	}
	*at++ = '\n';
	text_commit(out, at);
}

#define PUT_LINE(heaptrack, kind, ...)                                                             \
	put_line((heaptrack)->out->text, kind, (uint64_t[]){ __VA_ARGS__ },                        \
	         sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static uint32_t put_string(struct heaptrack *heaptrack, const char *text)
{
	size_t known = heaptrack->strings->texts->len;
	uint32_t place = string_table_place(heaptrack->strings, text ?: "");

	if (place == known) {
		append_printable(g_string_append(heaptrack->out->text, "s "), text);
		output_text(heaptrack->out, "\n");
	}
	return place;
}

static uint32_t put_stack(struct heaptrack *heaptrack, uint32_t stack)
{
	const struct stacks *stacks = heaptrack->tree->stacks;
	uint32_t id = stack_tree_node(heaptrack->tree, stack);

	while (heaptrack->frames < stacks->frames->len) {
		const struct stack_frame *frame = stacks_frame(stacks, heaptrack->frames++);
		uint32_t module =
			frame->module == NO_MODULE
				? 0
				: put_string(heaptrack,
		                             trace_module(heaptrack->tree->trace, frame->module)
		                                     ->path);
		uint32_t name = put_string(heaptrack, frame->name),
			 file = put_string(heaptrack, frame->file);

		PUT_LINE(heaptrack, 'i', heaptrack->frames, module, name, file, frame->line);
	}
	while (heaptrack->nodes + 1 < stacks->nodes->len) {
		const struct stack_node *node = stacks_node(stacks, ++heaptrack->nodes);

		PUT_LINE(heaptrack, 't', node->frame + 1, node->parent);
	}
	return id;
}

static void put_time(struct heaptrack *heaptrack, uint64_t time_ns)
{
	uint64_t ms = (time_ns - MIN(time_ns, heaptrack->start_ns)) / 1000000;

	if (ms > heaptrack->ms)
		PUT_LINE(heaptrack, 'c', ms);
	heaptrack->ms = MAX(heaptrack->ms, ms);
}

static void put_change(void *data, const struct heap_change *change)
{
	struct heaptrack *heaptrack = data;
	struct pair key = { change->bytes, change->stack, 1 + g_hash_table_size(heaptrack->pairs) };

	if (change->allocated_ns < heaptrack->start_ns || heaptrack->out->error)
		return;

	const struct pair *pair = g_hash_table_lookup(heaptrack->pairs, &key);

	if (!pair) {
		uint32_t node = put_stack(heaptrack, key.stack);

		PUT_LINE(heaptrack, 'a', key.bytes, node);
		g_hash_table_add(heaptrack->pairs, g_memdup2(pair = &key, sizeof(key)));
	}
	put_time(heaptrack, change->time_ns);
	PUT_LINE(heaptrack, change->is_free ? '-' : '+', pair->number);
	gzip_spill(heaptrack->file, heaptrack->out);
}

static void put_header(struct heaptrack *heaptrack, const struct trace *trace)
{
	GString *out = heaptrack->out->text;

	g_string_append(out, "v 10200 2\nX ");
	for (size_t i = 0; i < trace->arguments->len; i++)
		append_printable(g_string_append(out, i ? " " : ""), trace->arguments->pdata[i]);
	/* Pair 0 stays unused, as the viewers take its every free for a temporary block's. */
	g_string_append(out, "\na 0 0\n");
}

bool export_heaptrack(struct export *job, GError **error)
{
	/* The viewers choose how to read a file by its ending. */
	if (g_str_has_suffix(job->path, ".zst"))
		return fail(error, ERROR_USAGE,
		            "heaptrack would take %s for zstd; end its name with .gz", job->path);

	AUTO(stack_tree) tree = heap_tree_new(job, true);
	AUTO(string_table) strings = string_table_new();
	g_autoptr(GHashTable) pairs = g_hash_table_new_full(hash_pair, is_same_pair, g_free, NULL);
	struct heaptrack heaptrack = {
		.out = job->out,
		.file = gzip_open(job->out, g_str_has_suffix(job->path, ".gz"), error),
		.tree = tree,
		.strings = strings,
		.pairs = pairs,
		.start_ns = export_period(job).start_ns,
	};

	if (!heaptrack.file)
		return false;
	put_header(&heaptrack, job->trace);

	AUTO(heap_summary) summary = export_heap_summary(job, put_change, &heaptrack, error);

	if (summary)
		put_time(&heaptrack, export_period(job).end_ns);
	else
		g_string_truncate(job->out->text, 0);
	gzip_close(heaptrack.file, job->out);
	return summary;
}
