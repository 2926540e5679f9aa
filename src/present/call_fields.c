#include "present/call_fields.h"

#include "base/escape.h"
#include "events/text.h"

/* Leaves out the first `skipped` bytes of each name that is longer. */
static void append_list(GString *out, const struct call_fields *fields, size_t skipped)
{
	for (size_t i = 0; fields->type && i < fields->type->field_count; i++) {
		const struct field *field = &fields->type->fields[i];

		append_printable(g_string_append(out, i ? ", " : ""),
		                 field->name + (strlen(field->name) > skipped ? skipped : 0));
		append_field_value(g_string_append_c(out, '='), field, fields->values[i]);
	}
}

void append_arguments(GString *out, const struct call_values *values)
{
	append_list(g_string_append_c(out, '('), &values->arguments, 0);
	g_string_append_c(out, ')');
}

void append_result(GString *out, const struct call_values *values)
{
	const struct event_type *type = values->result.type;

	if (!type)
		return;
	g_string_append(out, " = ");
	if (g_str_equal(type->fields->name, RESULT_NAME)) {
		append_field_value(out, type->fields, *values->result.values);
		return;
	}
	append_list(g_string_append_c(out, '{'), &values->result, strlen(RESULT_NAME "."));
	g_string_append_c(out, '}');
}

const struct trace_frame *next_own_frame(struct stack_frames *frames)
{
	const struct trace_frame *frame;

	do
		frame = stack_frames_next(frames);
	while (frame && g_str_has_prefix(frame->name, "pwire_"));
	return frame;
}

void append_stack_frame(GString *out, const struct trace_frame *frame)
{
	append_printable(out, frame->name);
	if (!frame->file)
		return;

	const char *slash = strrchr(frame->file, '/');

	append_printable(g_string_append(out, " at "), slash ? slash + 1 : frame->file);
	g_string_append_printf(out, ":%u", frame->line);
}

const char *stack_key(const struct event_type *type)
{
	return type && event_type_find_field(type, "stack") >= 0 ? "call stack" : "stack";
}

/* Takes back the end of the JSON object in `out`, for one more member. */
static void reopen_object(GString *out)
{
	g_string_truncate(out, out->len - 1);
	g_string_append(out, out->str[out->len - 1] == '{' ? "" : ", ");
}

void append_fields_and_stack(GString *out, struct trace *trace, const struct event_type *type,
                             const struct value *values, uint32_t stack)
{
	struct stack_frames frames = whole_stack_frames(trace, stack);
	const char *separator = "";

	if (type)
		append_fields_json(out, type, values);
	else
		g_string_append(out, "{}");
	if (!stack)
		return;
	reopen_object(out);
	g_string_append_printf(out, "\"%s\": [", stack_key(type));
	for (const struct trace_frame *frame; (frame = next_own_frame(&frames)); separator = ", ")
		append_json_string(g_string_append(out, separator), frame->name);
	g_string_append(out, "]}");
}

void append_call_json(GString *out, struct trace *trace, const struct call_values *values)
{
	append_fields_and_stack(out, trace, values->arguments.type, values->arguments.values,
	                        values->stack);
	if (!values->result.type)
		return;
	reopen_object(out);

	size_t brace = out->len;

	append_fields_json(out, values->result.type, values->result.values);
	g_string_erase(out, brace, 1);
}
