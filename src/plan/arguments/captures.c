#include "plan/arguments/captures.h"

#include "arch/arch.h"
#include "binary/demangle.h"
#include "plan/arguments/prototype.h"
#include "plan/modules.h"

/* clang's lists of locations start only after a sled or a call of __fentry__. */
static struct entrance entrance_of(const struct code_map *map, const struct region *region)
{
	struct entrance entrance = { region->start, region->start };
	struct instruction next;

	while (region_decode(map, region, entrance.body, &next) &&
	       (next.is_nop || next.is_entry_mark || code_map_calls_profiler_at(map, next.address)))
		entrance.body += next.size;
	return entrance;
}

static enum linkage linkage_of(const struct region *region)
{
	enum linkage linkage = LINKAGE_LOCAL;

	for (uint32_t i = 0; i < region->name_count; i++) {
		const struct symbol *symbol = &region->names[i];

		if (symbol->name[symbol_family_length(symbol->name)])
			return LINKAGE_CLONE;
		if (symbol->is_exported || !symbol->file)
			linkage = LINKAGE_GLOBAL;
	}
	return region->name_count ? linkage : LINKAGE_CLONE;
}

/* Its callers then mean different functions, with different types. */
static bool is_folded(struct module_state *state, const struct region *region)
{
	for (uint32_t i = 0; region->name_count > 1 && i < region->name_count; i++)
		if (sources_folded(module_sources(state), region->start, region->names[i].name))
			return true;
	return false;
}

static bool is_c_library(const struct module *module)
{
	return g_str_has_prefix(module->name, "libc.so") ||
	       g_str_has_prefix(module->name, "libm.so");
}

static bool find_signature(const struct function *function, const struct value_request *request,
                           struct signature *signature)
{
	struct module_state *state = state_of(function->module);
	bool is_clone = function->symbol[symbol_family_length(function->symbol)];
	const char *prototype = is_clone ? NULL : request->prototype;

	if (!prototype && is_c_library(function->module))
		prototype = libc_prototype(function->symbol);
	if (prototype)
		return signature_from_prototype(prototype, signature, NULL);
	if (!function->address || !state->survey)
		return false;
	if (!state->described)
		state->described = described_functions_read(state->symbols->debug ?: state->image);

	const struct code_map *map = state->survey->map;
	const struct region *region = region_at(map, code_map_find(map, function->address));

	return !is_folded(state, region) &&
	       signature_from_dwarf(state->described, entrance_of(map, region), linkage_of(region),
	                            signature);
}

/* Takes the list's type, and `filter`. */
static struct capture_list add_list(struct planner *planner, GByteArray *capture,
                                    const struct field_list *list, struct filter *filter)
{
	struct capture_list added = { .count = list->type->field_count };

	added.in_registers = added.count > 0;
	for (size_t i = 0; i < added.count; i++) {
		const struct capture_item *item = &list->items[i];

		added.text_count += type_has_data(list->type->fields[i].type);
		added.in_registers &=
			item->form <= CAPTURE_SIGNED && !item->is_indirect && item->at < SAVED_SIZE;
	}

	const struct event_entry *entry = event_table_add(planner->events, list->type, filter);

	if (!entry)
		return (struct capture_list){ 0 };
	added.type = entry->id;
	g_byte_array_append(capture, (const uint8_t *)list->items,
	                    added.count * sizeof(*list->items));
	return added;
}

/*
 * Functions with the same fields and filter then share their types. A result's filter is bound to
 * the arguments too, so only like arguments may share its type.
 */
static void name_types(const struct signature *signature, const struct value_request *request)
{
	struct event_type *arguments = signature->arguments.type, *result = signature->result.type;
	g_autofree char *prototype = event_type_prototype(arguments);
	g_autofree char *name = g_strdup_printf("%s (%s)", request->text, prototype);

	arguments->name = g_string_chunk_insert(arguments->strings, request->text);
	result->name = g_string_chunk_insert(result->strings,
	                                     request->filters_result ? name : request->text);
}

static void plan_values(struct planner *planner, const struct function *function,
                        struct capture *head, GByteArray *capture)
{
	struct value_request *request = function->values;
	struct signature signature = { { .type = event_type_new(KIND_ARGUMENTS, request->glob) },
		                       { .type = event_type_new(KIND_RESULT, request->glob) } };
	struct filter *filter = NULL;

	request->is_asked = true;
	request->is_answered |= find_signature(function, request, &signature);
	if (request->filter) {
		g_clear_error(&request->misfit);
		filter = value_request_bind(request, &signature, &request->misfit);
		request->has_bound |= filter != NULL;
	}
	name_types(&signature, request);
	head->arguments = add_list(planner, capture, &signature.arguments,
	                           request->filters_result ? NULL : filter);
	head->result = add_list(planner, capture, &signature.result,
	                        request->filters_result ? filter : NULL);
}

uint32_t plan_capture(struct planner *planner, const struct function *function,
                      GByteArray *captures)
{
	struct capture head = { .wants_stack = function->wants_stack };
	uint32_t start = captures->len;

	g_byte_array_set_size(captures, start + sizeof(head));
	/* A part is entered in mid-call, when the arguments may have changed. */
	if (function->values && !function->is_part)
		plan_values(planner, function, &head, captures);
	memcpy(captures->data + start, &head, sizeof(head));
	if (head.wants_stack || head.arguments.count || head.result.count)
		return start + 1;
	g_byte_array_set_size(captures, start);
	return 0;
}

void add_capture_remarks(struct planner *planner, GPtrArray *remarks)
{
	const GArray *globs = planner->selector->globs;

	for (guint i = 0; i < globs->len; i++) {
		const struct value_request *request = g_array_index(globs, struct glob, i).values;

		if (!request || !request->is_asked)
			continue;
		if (!request->is_answered)
			g_ptr_array_add(
				remarks,
				g_strdup_printf(
					"--args '%s' found no debug information; build with -g, or "
					"give the types, as in --args '%s(char *text, int) -> "
					"long'",
					request->glob, request->glob));
		else if (request->misfit && !request->has_bound)
			g_ptr_array_add(remarks, g_strdup_printf("a filter was not applied: %s",
			                                         request->misfit->message));
	}
}
