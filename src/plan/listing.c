#include "plan/listing.h"

#include "plan/modules.h"
#include "plan/special.h"

static const char *method_of(const struct target *target, const struct region *region)
{
	switch (target->site.method) {
	case SITE_SLED:
		return "sled";
	case SITE_FENTRY:
		return "fentry";
	case SITE_PROLOGUE:
		return region->calls_profiler ? "mcount" : "prologue";
	default:
		return NULL;
	}
}

static void add(GArray *list, const struct function *function, const char *method,
                const char *reason, bool is_exposed)
{
	struct listed_function listed = { function, method, reason, method && !is_exposed, false };

	if (method && is_exposed)
		listed.reason = "entry only: it must see its real return address";
	g_array_append_val(list, listed);
}

GArray *planner_list(struct planner *planner, const struct module *const *loaded, size_t count)
{
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct listed_function));
	g_autoptr(GHashTable) listed_calls = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < count; i++) {
		g_autoptr(GPtrArray) calls = resolve_imports(planner, loaded, count, i);
		const struct survey *survey = state_of(loaded[i])->survey;

		for (guint j = 0; survey && j < survey->map->regions->len; j++) {
			const struct target *target = &survey->targets[j];

			if (target->is_selected)
				add(list, target->function,
				    method_of(target, region_at(survey->map, j)),
				    target->site.reason, target->is_exposed);
		}
		for (guint j = 0; j < calls->len; j++) {
			struct library_call *call = calls->pdata[j];

			if (call && call->is_selected && g_hash_table_add(listed_calls, call))
				add(list, call->function, "libcall", NULL,
				    needs_real_return_address(call->function->symbol));
		}
	}
	return list;
}

const char *planner_note(const struct module *module)
{
	return state_of(module)->note;
}
