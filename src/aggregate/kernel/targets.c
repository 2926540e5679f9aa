#include "aggregate/kernel/targets.h"

#include "base/compare.h"
#include "base/error.h"

static bool find_tracepoints(struct targets *targets, const struct point *point, GError **error)
{
	g_auto(GStrv) names = kernel_tracepoint_names(error);

	for (char **name = names; names && *name; name++) {
		if (!point_is_tracepoint_named(point, *name))
			continue;

		struct kernel_tracepoint *tracepoint = kernel_tracepoint_read(*name, error);

		if (!tracepoint)
			return false;
		g_ptr_array_add(targets->tracepoints, tracepoint);
	}
	return names;
}

bool targets_find(struct targets *targets, const struct point *point, char **excluded,
                  const struct kernel_symbols *symbols, GError **error)
{
	*targets = (struct targets){
		.tracepoints =
			g_ptr_array_new_with_free_func((GDestroyNotify)kernel_tracepoint_free),
	};
	if (!point->text || point->is_tracepoint) {
		targets->functions = g_array_new(false, false, sizeof(struct kernel_function));
		return !point->text || find_tracepoints(targets, point, error);
	}
	targets->owns_planner = true;
	targets->planner = planner_new(&(struct selection){
		.functions = (char *[]){ point->text, NULL },
		.excluded = excluded,
		.option = "--trace",
	});
	targets->functions = kernel_functions_select(symbols, targets->planner, KERNEL_EVERYTHING);
	return true;
}

void targets_select(struct targets *targets, struct planner *planner,
                    const struct kernel_symbols *symbols)
{
	*targets = (struct targets){ kernel_functions_select(symbols, planner, KERNEL_SYSTEM_CALLS),
		                     g_ptr_array_new(), .planner = planner };
}

void targets_clear(struct targets *targets)
{
	g_clear_pointer(&targets->functions, g_array_unref);
	g_clear_pointer(&targets->tracepoints, g_ptr_array_unref);
	if (targets->owns_planner)
		g_clear_pointer(&targets->planner, planner_free);
}

static int compare_functions(const void *left, const void *right)
{
	return COMPARE(((const struct kernel_function *)left)->names->address,
	               ((const struct kernel_function *)right)->names->address);
}

bool targets_have_function(const struct targets *targets, const struct kernel_function *function)
{
	return g_array_binary_search(targets->functions, function, compare_functions, NULL);
}

bool targets_have_tracepoint(const struct targets *targets,
                             const struct kernel_tracepoint *tracepoint)
{
	for (guint i = 0; i < targets->tracepoints->len; i++)
		if (((struct kernel_tracepoint *)targets->tracepoints->pdata[i])->number ==
		    tracepoint->number)
			return true;
	return false;
}

bool targets_miss(const struct targets *targets, const struct point *point, GError **error)
{
	g_auto(GStrv) remarks = targets->planner ? planner_remarks(targets->planner) : NULL;

	if (remarks && *remarks)
		return fail(error, ERROR_FAILED, "%s", *remarks);
	return fail(error, ERROR_FAILED,
	            "the kernel has no %s '%s'; 'probewire list --kernel' shows what it has",
	            point->is_tracepoint ? "tracepoint" : "function", point->text);
}

bool find_meter_field(const struct kernel_tracepoint *tracepoint, const char *name, bool is_key,
                      struct meter_field *field, GError **error)
{
	int index = name ? spec_find_field(tracepoint->type, name, is_key, error) : -1;

	if (index < 0)
		return !name;

	struct field_place place = tracepoint->places[index];
	enum pwire_type type = tracepoint->type->fields[index].type;

	*field = (struct meter_field){
		.offset = place.offset,
		.size = MIN(place.size, UINT8_MAX),
		.is_signed = type == PWIRE_TYPE_SIGNED,
		.is_text = type == PWIRE_TYPE_STRING,
		.is_located = place.kind != PLACE_DIRECT,
		.is_relative = place.kind == PLACE_RELATIVE,
	};
	return type != PWIRE_TYPE_BYTES ||
	       fail(error, ERROR_FAILED, "key '%s' of %s is an array; name an integer or a string",
	            name, tracepoint->type->name);
}
