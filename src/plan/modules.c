/* modules.c: opens each file once, and keeps what is known of it. */
#include "plan/modules.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/lock.h"
#include "plan/special.h"

#define MAX_LOCATION (UINT64_C(1) << 40)

static bool is_in_system_folder(const char *path)
{
	g_autofree char *plain = g_canonicalize_filename(path, "/.");

	return *path == '/' &&
	       (g_str_has_prefix(plain, "/lib") || g_str_has_prefix(plain, "/usr/lib"));
}

static void free_module_plan(void *data)
{
	struct module_plan *plan = data;

	g_free((void *)plan->plan);
	g_free(plan);
}

static GHashTable *table_by_bytes(void)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
	                             NULL);
}

/* Return addresses lie in code, and one may lie just past its end. */
static uint64_t count_locations(const struct image *image)
{
	uint64_t end = image->start;

	for (guint i = 0; i < image->segments->len; i++)
		if (g_array_index(image->segments, struct segment, i).flags & PF_X)
			end = g_array_index(image->segments, struct segment, i).end;
	return MIN(end - image->start, UINT32_MAX) + 1;
}

static struct module_state *module_state_new(struct image *image)
{
	struct module_state *state = g_new0(struct module_state, 1);
	const char *slash = strrchr(image->path, '/');

	state->image = image;
	state->dynamic = dynamic_of(image);
	state->module = (struct module){
		.path = image->path,
		.name = state->dynamic.soname
		                ?: slash ? slash + 1
		                         : image->path,
		.build_id = image->build_id,
	};
	state->location_count = count_locations(image);
	state->is_system = is_in_system_folder(image->path);
	state->is_off_limits = strcmp(state->module.name, ARCH_LOADER_NAME) == 0 ||
	                       g_str_has_prefix(state->module.name, RUNTIME_LIBRARY_NAME) ||
	                       g_str_has_prefix(state->module.name, PUBLIC_LIBRARY_NAME);
	state->standing = g_ptr_array_new_with_free_func((GDestroyNotify)survey_free);
	state->calls = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	state->plans = table_by_bytes();
	state->plans_by_process = table_by_bytes();
	state->all_plans = g_ptr_array_new_with_free_func(free_module_plan);
	state->company = g_ptr_array_new();
	state->located = g_hash_table_new(NULL, NULL);
	return state;
}

/* The survey stays until there is a new one, as other threads look callers up in it. */
void module_forget_selection(struct module_state *state)
{
	state->is_surveyed = false;
	state->paused_plan = NULL;
	g_hash_table_remove_all(state->plans_by_process);
	g_hash_table_remove_all(state->plans);
	g_hash_table_remove_all(state->calls);
	g_ptr_array_set_size(state->standing, 0);
	g_clear_pointer(&state->allocators, allocators_free);
	g_clear_pointer(&state->usdt, g_array_unref);
	g_clear_pointer(&state->note, g_free);
}

void module_state_free(struct module_state *state)
{
	module_forget_selection(state);
	g_hash_table_unref(state->located);
	g_ptr_array_unref(state->company);
	g_ptr_array_unref(state->all_plans);
	g_hash_table_unref(state->plans_by_process);
	g_hash_table_unref(state->plans);
	g_hash_table_unref(state->calls);
	g_ptr_array_unref(state->standing);
	g_clear_pointer(&state->described, described_functions_free);
	g_clear_pointer(&state->sources, sources_free);
	g_clear_pointer(&state->survey, survey_free);
	g_clear_pointer(&state->imports, imports_free);
	if (!state->lender || !state->lender->symbols)
		g_clear_pointer(&state->symbols, symbols_free);
	if (!state->lender)
		image_free(state->image);
	g_free(state);
}

static struct module_state *add_module(struct planner *planner, struct image *image)
{
	struct module_state *state = module_state_new(image);
	LOCKED(&planner->lock);

	state->module.id = planner->modules->len;
	state->first_location = planner->next_location;
	planner->next_location += state->location_count;
	g_ptr_array_add(planner->modules, state);
	return state;
}

struct module_state *module_borrow(struct planner *planner, struct module_state *lender)
{
	struct module_state *state = add_module(planner, lender->image);

	state->lender = lender;
	state->symbols = lender->symbols;
	state->is_program = lender->is_program;
	return state;
}

/* Installed files are replaced, never rewritten; a plug-in under development may well be. */
static enum image_storage storage_for(const char *path)
{
	bool is_installed = g_str_has_prefix(path, "/usr/") || is_in_system_folder(path) ||
	                    g_str_has_suffix(path, RUNTIME_LIBRARY_NAME);

	return is_installed ? IMAGE_MAPPED : IMAGE_COPIED;
}

static struct module_state *open_module(struct planner *planner, const char *open_path,
                                        const char *path, GError **error)
{
	AUTO(image) image = image_open(open_path, path, storage_for(path), error);

	if (!image)
		return NULL;
	if (!image->is_native || image->segments->len == 0) {
		fail(error, ERROR_FAILED, "%s is not a program or library for " ARCH_NAME, path);
		return NULL;
	}
	if (count_locations(image) > MAX_LOCATION - planner->next_location) {
		fail(error, ERROR_FAILED, "cannot trace %s: one recording holds 1 TB of code",
		     path);
		return NULL;
	}
	return add_module(planner, g_steal_pointer(&image));
}

const struct module *planner_module(struct planner *planner, const char *open_path,
                                    const char *path, GError **error)
{
	struct stat status;

	if (stat(open_path, &status) != 0) {
		fail_errno(error, "cannot read %s", path);
		return NULL;
	}

	const uint64_t identity[] = { status.st_dev,          status.st_ino,
		                      status.st_size,         status.st_mtim.tv_sec,
		                      status.st_mtim.tv_nsec, status.st_ctim.tv_nsec };
	g_autoptr(GBytes) key = g_bytes_new(identity, sizeof(identity));
	struct module_state *state = g_hash_table_lookup(planner->by_file, key);

	if (!state && (state = open_module(planner, open_path, path, error)))
		g_hash_table_insert(planner->by_file, g_steal_pointer(&key), state);
	return state ? &state->module : NULL;
}

const struct sources *module_sources(struct module_state *state)
{
	if (!state->sources)
		state->sources = sources_read(state->symbols->debug ?: state->image);
	return state->sources;
}
