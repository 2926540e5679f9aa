#include <stdio.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/fd.h"
#include "kernel/btf.h"
#include "kernel/programs.h"

struct mapped {
	void *start;
	size_t size;
};

static void unmap(void *data)
{
	const struct mapped *mapped = data;

	munmap(mapped->start, mapped->size);
}

static void destroy_link(void *link)
{
	LIBBPF(bpf_link__destroy)(link);
}

/* BPF programs read the clock of the host, whatever the namespace. */
static bool check_clock(GError **error)
{
	g_autofree char *offsets = NULL;
	long seconds = 0, ns = 0;

	if (g_file_get_contents("/proc/self/timens_offsets", &offsets, NULL, NULL))
		sscanf(offsets, "monotonic %ld %ld", &seconds, &ns);
	return (!seconds && !ns) || fail(error, ERROR_FAILED,
	                                 "this time namespace shifts the clock against the "
	                                 "kernel's; run --kernel outside it");
}

struct kernel_object *kernel_object_open(struct bytes image, struct kernel_scope scope,
                                         GError **error)
{
	if (!kernel_check(error) || !check_clock(error))
		return NULL;

	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "probewire");
	struct bpf_object *bpf =
		LIBBPF(bpf_object__open_mem)(image.at, bytes_left(&image), &options);

	if (!bpf) {
		fail_in_libbpf(error, "read the BPF programs");
		return NULL;
	}

	struct kernel_object *object = g_new(struct kernel_object, 1);

	*object = (struct kernel_object){
		.bpf = bpf,
		.scope = scope,
		.links = g_ptr_array_new_with_free_func(destroy_link),
		.mappings = g_array_new(false, false, sizeof(struct mapped)),
		.copies = g_hash_table_new(NULL, NULL),
	};
	g_array_set_clear_func(object->mappings, unmap);
	kernel_object_set(object, ".rodata.scope", bytes_of(&scope, sizeof(scope)));
	allow_many_descriptors();
	return object;
}

void kernel_object_free(struct kernel_object *object)
{
	g_ptr_array_unref(object->links);
	g_array_unref(object->mappings);
	g_hash_table_unref(object->copies);
	g_clear_pointer(&object->btf, kernel_btf_free);
	LIBBPF(bpf_object__close)(object->bpf);
	g_free(object);
}

static struct bpf_map *map_named(const struct kernel_object *object, const char *name)
{
	return LIBBPF(bpf_object__find_map_by_name)(object->bpf, name);
}

void kernel_object_set(struct kernel_object *object, const char *section, struct bytes value)
{
	LIBBPF(bpf_map__set_initial_value)
	(map_named(object, section), value.at, bytes_left(&value));
}

void kernel_object_resize(struct kernel_object *object, const char *map, uint32_t entries,
                          uint32_t value_size)
{
	if (entries)
		LIBBPF(bpf_map__set_max_entries)(map_named(object, map), entries);
	if (value_size)
		LIBBPF(bpf_map__set_value_size)(map_named(object, map), value_size);
}

void kernel_object_leave_out(struct kernel_object *object, const char *program)
{
	LIBBPF(bpf_program__set_autoload)(program_named(object, program), false);
}

bool kernel_object_want(struct kernel_object *object, const char *name, const char *function)
{
	struct bpf_program *program = program_named(object, name);

	return (!function || LIBBPF(bpf_program__set_attach_target)(program, 0, function) == 0) &&
	       LIBBPF(bpf_program__set_autoload)(program, true) == 0;
}

void *kernel_object_memory(struct kernel_object *object, const char *name, GError **error)
{
	const struct bpf_map *map = map_named(object, name);
	size_t stride = (LIBBPF(bpf_map__value_size)(map) + (size_t)7) / 8 * 8;
	struct mapped mapped = { .size = stride * LIBBPF(bpf_map__max_entries)(map) };

	mapped.start = mmap(NULL, mapped.size, PROT_READ | PROT_WRITE, MAP_SHARED,
	                    LIBBPF(bpf_map__fd)(map), 0);
	if (mapped.start == MAP_FAILED) {
		fail_errno(error, "cannot map the kernel's buffers");
		return NULL;
	}
	g_array_append_val(object->mappings, mapped);
	return mapped.start;
}

bool kernel_object_attach(struct kernel_object *object, const char *program, GError **error)
{
	struct bpf_link *link = LIBBPF(bpf_program__attach)(program_named(object, program));

	if (!link)
		return fail_in_libbpf(error, "attach a BPF program");
	g_ptr_array_add(object->links, link);
	return true;
}

bool kernel_object_walk(struct kernel_object *object, const char *program, GError **error)
{
	if (!kernel_object_attach(object, program, error))
		return false;

	struct bpf_link *link = object->links->pdata[object->links->len - 1];
	AUTO_FD int walk = LIBBPF(bpf_iter_create)(LIBBPF(bpf_link__fd)(link));
	ssize_t size;
	char nothing;

	/* The kernel breaks a long walk off, to be resumed. */
	do
		size = read(walk, &nothing, 1);
	while (size < 0 && errno == EAGAIN);
	return size >= 0 || fail_in_libbpf(error, "walk over the tasks");
}

static bool find_root(struct kernel_object *object, GError **error)
{
	if (!kernel_object_walk(object, "find_root", error))
		return false;
	return object->scope.kind == SCOPE_SYSTEM || object->state->root_tgid ||
	       fail(error, ERROR_FAILED, "there is no process %d", object->scope.pid);
}

bool kernel_object_load(struct kernel_object *object, GError **error)
{
	enum scope_kind kind = object->scope.kind;

	if (kind == SCOPE_SYSTEM)
		kernel_object_leave_out(object, "follow_fork");
	if (kind != SCOPE_PROGRAM)
		kernel_object_leave_out(object, "follow_exec");
	if (LIBBPF(bpf_object__load)(object->bpf))
		return fail_in_libbpf(error, "load BPF programs");
	object->state = kernel_object_memory(object, ".data.scope", error);
	return object->state &&
	       (kind == SCOPE_SYSTEM || kernel_object_attach(object, "follow_fork", error)) &&
	       find_root(object, error) &&
	       (kind != SCOPE_PROGRAM || kernel_object_attach(object, "follow_exec", error));
}

void kernel_object_switch(struct kernel_object *object, bool is_on)
{
	__atomic_store_n(&object->state->is_on, is_on, __ATOMIC_SEQ_CST);
}

unsigned kernel_cpus(void)
{
	return MAX(1, LIBBPF(libbpf_num_possible_cpus)());
}
