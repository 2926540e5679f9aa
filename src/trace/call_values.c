#include "trace/call_values.h"

#include <string.h>

void call_values_free(void *values)
{
	struct call_values *call = values;

	if (!call)
		return;
	g_free(call->arguments.values);
	g_free(call->result.values);
	g_free(call);
}

struct call_values *value_store_at(struct value_store *store, size_t depth, bool keeps)
{
	if (!store->levels)
		store->levels = g_ptr_array_new_with_free_func(call_values_free);
	if (depth >= store->levels->len)
		g_ptr_array_set_size(store->levels, depth + 1);

	struct call_values *call = store->levels->pdata[depth];

	if (!call) {
		call = store->levels->pdata[depth] = g_new0(struct call_values, 1);
		store->bytes += sizeof(*call);
	}
	if (!keeps) {
		call->arguments.type = call->result.type = NULL;
		call->stack = 0;
	}
	return call;
}

void value_store_put(struct value_store *store, struct call_values *call,
                     const struct event_type *type, const struct value *values)
{
	struct call_fields *fields = type->kind == KIND_RESULT ? &call->result : &call->arguments;
	size_t size = type->field_count * sizeof(*values);

	if (size == 0)
		return;
	for (size_t i = 0; i < type->field_count; i++)
		size += type_has_data(type->fields[i].type) ? value_size(values[i]) : 0;
	if (!fields->values || size > fields->room) {
		store->bytes += size - fields->room;
		fields->values = g_realloc(fields->values, fields->room = size);
	}
	fields->type = type;

	uint8_t *data = (uint8_t *)(fields->values + type->field_count);

	for (size_t i = 0; i < type->field_count; i++) {
		fields->values[i] = (struct value){ values[i].word, data };
		if (type_has_data(type->fields[i].type))
			data = mempcpy(data, values[i].data, value_size(values[i]));
	}
}

struct call_values *call_values_copy(const struct call_values *values)
{
	if (!values)
		return NULL;

	struct call_values *copy = g_new0(struct call_values, 1);
	struct value_store unbounded = { 0 };

	copy->stack = values->stack;
	if (values->arguments.type)
		value_store_put(&unbounded, copy, values->arguments.type, values->arguments.values);
	if (values->result.type)
		value_store_put(&unbounded, copy, values->result.type, values->result.values);
	return copy;
}

void value_store_clear(struct value_store *store)
{
	g_clear_pointer(&store->levels, g_ptr_array_unref);
}
