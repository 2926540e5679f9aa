#include "kernel/programs.h"

#include <unistd.h>

enum {
	READ_TRIES = 100
};

struct bpf_program *program_named(const struct kernel_object *object, const char *name)
{
	return LIBBPF(bpf_object__find_program_by_name)(object->bpf, name);
}

int program_copy(struct kernel_object *object, const char *name, struct program_target target)
{
	const struct bpf_program *original = program_named(object, name);
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = target.type,
	            .attach_btf_id = target.btf_id, .attach_btf_obj_fd = target.btf_fd);
	int copy = LIBBPF(bpf_prog_load)(LIBBPF(bpf_program__type)(original), name, "Dual MIT/GPL",
	                                 LIBBPF(bpf_program__insns)(original),
	                                 LIBBPF(bpf_program__insn_cnt)(original), &options);

	if (copy < 0)
		return -1;
	g_hash_table_add(object->copies, GINT_TO_POINTER(copy));
	return copy;
}

static uint64_t missed_by(int program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	LIBBPF(bpf_obj_get_info_by_fd)(program, &info, &size);
	return info.recursion_misses;
}

void program_close(struct kernel_object *object, int program)
{
	object->missed_by_closed += missed_by(program);
	g_hash_table_remove(object->copies, GINT_TO_POINTER(program));
	close(program);
}

/* For tracepoints' programs see bpf/hooks.h, and for spares bpf/spares.h. */
static bool counts_misses(const struct bpf_program *program)
{
	return LIBBPF(bpf_program__type)(program) != BPF_PROG_TYPE_TRACEPOINT &&
	       !g_str_has_prefix(LIBBPF(bpf_program__name)(program), "spare_");
}

static uint64_t missed_by_all(struct kernel_object *object)
{
	uint64_t missed = object->missed_by_closed;
	GHashTableIter copies;
	void *copy;

	for (struct bpf_program *program = NULL;
	     (program = LIBBPF(bpf_object__next_program)(object->bpf, program));)
		if (counts_misses(program))
			missed += missed_by(LIBBPF(bpf_program__fd)(program));
	g_hash_table_iter_init(&copies, object->copies);
	while (g_hash_table_iter_next(&copies, &copy, NULL))
		missed += missed_by(GPOINTER_TO_INT(copy));
	return missed;
}

/* The two counts must be of one moment, as a spare lowers the one when the other has risen. */
uint64_t kernel_object_missed(struct kernel_object *object)
{
	const volatile uint64_t *correction = &object->state->missed;
	uint64_t before, missed;
	int tries = READ_TRIES;

	do {
		before = *correction;
		missed = before + missed_by_all(object);
	} while (*correction != before && --tries);
	return MAX((int64_t)missed, 0);
}

void kernel_object_forget_missed(struct kernel_object *object)
{
	object->missed_by_closed -= kernel_object_missed(object);
}
