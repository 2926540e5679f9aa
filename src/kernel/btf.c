#include "kernel/btf.h"

#include "base/fd.h"

/* Of the kernel itself or of one module. */
struct types {
	struct btf *btf; /* NULL if it has none */
	int fd;          /* 0 for the kernel's own */
	GHashTable *function_ids;
};

struct kernel_btf {
	struct types own;
	GHashTable *modules; /* by name */
};

static void clear_types(struct types *types)
{
	g_hash_table_unref(types->function_ids);
	LIBBPF(btf__free)(types->btf);
	if (types->fd > 0)
		close(types->fd);
}

static void free_types(void *types)
{
	clear_types(types);
	g_free(types);
}

static struct types read_types(const char *module, struct btf *base, int fd)
{
	g_autofree char *path = g_build_filename(BTF_FOLDER, module, NULL);
	struct types types = { fd >= 0 ? LIBBPF(btf__parse_raw_split)(path, base) : NULL, fd,
		               g_hash_table_new(g_str_hash, g_str_equal) };
	__auto_type type_by_id = LIBBPF(btf__type_by_id);
	__auto_type name_by_offset = LIBBPF(btf__name_by_offset);
	const struct btf_type *type;

	for (uint32_t id = base ? LIBBPF(btf__type_cnt)(base) : 1;
	     types.btf && (type = type_by_id(types.btf, id)); id++)
		if (btf_is_func(type))
			g_hash_table_insert(types.function_ids,
			                    (char *)name_by_offset(types.btf, type->name_off),
			                    GUINT_TO_POINTER(id));
	return types;
}

struct kernel_btf *kernel_btf_new(void)
{
	struct kernel_btf *btf = g_new(struct kernel_btf, 1);

	btf->own = read_types(KERNEL_MODULE, NULL, 0);
	btf->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_types);
	return btf;
}

void kernel_btf_free(struct kernel_btf *btf)
{
	g_hash_table_unref(btf->modules);
	clear_types(&btf->own);
	g_free(btf);
}

/* -1 without CAP_SYS_ADMIN. */
static int open_module_btf(const char *module)
{
	for (uint32_t id = 0; LIBBPF(bpf_btf_get_next_id)(id, &id) == 0;) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		uint32_t size = sizeof(info);
		int fd = LIBBPF(bpf_btf_get_fd_by_id)(id);

		LIBBPF(bpf_obj_get_info_by_fd)(fd, &info, &size);
		if (info.kernel_btf && g_str_equal(name, module))
			return fd;
		fd_clear(&fd);
	}
	return -1;
}

static const struct types *types_of(struct kernel_btf *btf, const char *module)
{
	if (g_str_equal(module, KERNEL_MODULE) || !btf->own.btf)
		return &btf->own;
	if (!g_hash_table_contains(btf->modules, module)) {
		struct types types = read_types(module, btf->own.btf, open_module_btf(module));

		g_hash_table_insert(btf->modules, g_strdup(module),
		                    g_memdup2(&types, sizeof(types)));
	}
	return g_hash_table_lookup(btf->modules, module);
}

bool kernel_btf_find(struct kernel_btf *btf, const struct kernel_function *function,
                     struct program_target *target)
{
	const struct types *types = types_of(btf, function->names->module->name);

	target->btf_fd = types->fd;
	target->btf_id = 0;
	for (size_t i = 0; i < function->name_count && !target->btf_id; i++)
		target->btf_id = GPOINTER_TO_UINT(
			g_hash_table_lookup(types->function_ids, function->names[i].name));
	return target->btf_id && !function->has_namesake;
}
