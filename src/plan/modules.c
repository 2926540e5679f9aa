/* modules.c: opens each file once, and decides how closely to look at it. */
#include "plan/modules.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/lock.h"
#include "binary/demangle.h"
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

/* Whether a glob without wildcards selects one of a system library's functions. */
static bool has_named_function(struct selector *selector, const struct module_state *state)
{
	if (!selector->has_literals)
		return false;
	if (selector_points_into(selector, &state->module))
		return true;

	uint32_t count = dynamic_symbol_count(&state->dynamic);
	struct dynamic_symbol symbol;

	for (uint32_t i = 0; i < count && dynamic_symbol_at(&state->dynamic, i, &symbol); i++) {
		struct verdict verdict = { 0 };

		if (symbol.is_defined && symbol.type == STT_FUNC)
			selector_judge(selector, &state->module, symbol.name, REACH_EXPORTED,
			               &verdict);
		if (verdict_selects(&verdict))
			return true;
	}
	return false;
}

static struct survey *survey_all(struct module_state *state, const struct survey_request *request)
{
	const char *name = state->module.name;

	state->symbols = state->symbols ?: symbols_read(state->image);
	if (state->is_traced)
		state->imports = state->imports ?: imports_read(&state->dynamic);

	struct code_map *map = code_map_of_image(state->image, state->symbols, state->imports);

	if (!map) {
		state->note = g_strdup_printf("%s is not traced: its code spans over 1 GB", name);
		return NULL;
	}
	if (map->foreign_language)
		state->note =
			g_strdup_printf("%s code in %s is left alone: its runtime finds frames "
		                        "by their return addresses",
		                        map->foreign_language, name);
	return survey_image(request, map);
}

/* Why some calls of its allocator may go unseen, or NULL. */
static char *explain_unseen_calls(struct module_state *state)
{
	const struct allocators *allocators = state->allocators;
	const char *module = state->module.name, *symbol = allocators_unhooked(allocators);

	if (symbol || allocators->is_sanitizer) {
		g_autofree char *name = symbol ? demangle(symbol, NAME_SHORT) : NULL;

		return g_strdup_printf("%s in %s cannot be hooked, so its calls are missing",
		                       name ?: "the sanitizer's allocator", module);
	}
	if (allocators->is_programs_own &&
	    (symbol = allocators_inlined(allocators, module_sources(state))))
		return g_strdup_printf("%s in %s may be inlined, so some calls may be missing",
		                       symbol, module);
	return NULL;
}

static void mention_unseen_calls(struct module_state *state)
{
	g_autofree char *why = state->allocators ? explain_unseen_calls(state) : NULL;

	if (!why)
		return;
	state->allocators->plan_flags |= PLAN_MISSES_ALLOCATOR;
	g_free(state->note);
	state->note = g_strconcat(why, " and frees are not checked", NULL);
}

void module_survey(struct planner *planner, struct module_state *state)
{
	if (state->is_surveyed)
		return;
	state->is_surveyed = true;
	state->is_traced =
		!state->is_off_limits && (selector_opens(planner->selector, &state->module) ||
	                                  state->is_program || !state->is_system);
	if (!state->is_off_limits)
		state->usdt = usdt_select(&state->dynamic, planner->events);
	for (guint i = 0; state->usdt && i < state->usdt->len; i++)
		usdt_at(state->usdt, i)->wants_stack =
			planner_wants_stack_at(planner, usdt_at(state->usdt, i)->name);
	if (planner->traces_heap) {
		state->is_traced &= !selector_is_empty(planner->selector);
		/* To name the frames of stacks. */
		state->symbols = state->symbols ?: symbols_read(state->image);
		state->allocators = allocators_find(&state->dynamic);
	}

	struct survey_request request = { planner->functions, planner->selector, &state->module,
		                          &state->dynamic,    !state->is_traced, state->allocators,
		                          state->usdt };
	struct survey *survey = NULL;

	if (state->is_traced || state->usdt ||
	    (!state->is_off_limits && has_named_function(planner->selector, state)))
		survey = survey_all(state, &request);
	if (!survey)
		survey_standing_patches(&request, state->standing);
	/* The whole module has room for a jump that a function alone may lack. */
	if (!survey && allocators_unhooked(state->allocators) &&
	    (survey = survey_all(state, &request)))
		g_ptr_array_set_size(state->standing, 0);
	mention_unseen_calls(state);

	LOCKED(&planner->lock);

	g_clear_pointer(&state->survey, survey_free);
	state->survey = survey;
}

const struct sources *module_sources(struct module_state *state)
{
	if (!state->sources)
		state->sources = sources_read(state->symbols->debug ?: state->image);
	return state->sources;
}
