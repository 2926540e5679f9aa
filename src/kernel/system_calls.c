#include "kernel/system_calls.h"

#include "arch/arch.h"

bool is_system_call(const struct kernel_function *function)
{
	for (size_t i = 0; i < function->name_count; i++)
		if (g_str_has_prefix(function->names[i].name, ARCH_SYSTEM_CALL_PREFIX))
			return true;
	return false;
}

static bool start(struct kernel_object *object, const struct kernel_symbols *symbols,
                  GError **error)
{
	struct system_calls *calls = kernel_object_memory(object, ".data.system_calls", error);

	if (!calls)
		return false;
	calls->table_address = symbols->system_call_table;
	calls->table_size = MIN(symbols->system_call_table_size, sizeof(calls->table));
	if (!kernel_object_walk(object, "copy_system_call_table", error) ||
	    !kernel_object_attach(object, "system_call_return", error) ||
	    !kernel_object_attach(object, "system_call_entry", error))
		return false;
	object->system_calls = calls;
	return true;
}

/* False if it is hooked so already. One that the table lacks is never called. */
static bool hook(struct system_calls *calls, const struct kernel_function *function, GArray *taken)
{
	for (uint32_t number = 0; number < MAX_SYSTEM_CALLS; number++) {
		if (calls->table[number] != function->names->address)
			continue;
		if (calls->cookies[number])
			return false;
		calls->cookies[number] = 1 + (uint64_t)function->cookie;
		g_array_append_val(taken, number);
	}
	return true;
}

bool system_calls_hook(struct kernel_object *object, const struct kernel_symbols *symbols,
                       GArray *functions, GArray *taken, GError **error)
{
	if (!object->system_calls && !start(object, symbols, error))
		return false;

	for (size_t i = 0; i < functions->len; i++) {
		struct kernel_function *function = kernel_function_at(functions, i);

		if (!function->reason && !function->is_entry_only && is_system_call(function) &&
		    hook(object->system_calls, function, taken))
			function->method = SYSTEM_CALL_METHOD;
	}
	return true;
}

void system_calls_unhook(struct kernel_object *object, const GArray *taken)
{
	for (size_t i = 0; i < taken->len; i++)
		object->system_calls->cookies[g_array_index(taken, uint32_t, i)] = 0;
}
