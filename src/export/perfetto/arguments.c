#include "export/perfetto/arguments.h"

#include "events/text.h"
#include "export/perfetto/schema.h"
#include "present/call_fields.h"

void perfetto_put_text(GString *out, const char *name, const char *text)
{
	size_t argument = proto_begin(out, EVENT_ARGUMENT);

	proto_text(out, ARGUMENT_NAME, name);
	proto_text(out, ARGUMENT_TEXT, text);
	proto_end(out, argument);
}

static void put_argument(GString *out, const struct field *field, struct value value)
{
	static const unsigned numbers[PWIRE_TYPE_STRING] = { [PWIRE_TYPE_SIGNED] = ARGUMENT_SIGNED,
		                                             [PWIRE_TYPE_BOOL] = ARGUMENT_BOOL,
		                                             [PWIRE_TYPE_POINTER] =
		                                                     ARGUMENT_POINTER };

	if (type_has_data(field->type) || field_label(field, value.word)) {
		g_autofree char *text = value_text(field, value);

		perfetto_put_text(out, field->name, text);
		return;
	}

	size_t argument = proto_begin(out, EVENT_ARGUMENT);

	proto_text(out, ARGUMENT_NAME, field->name);
	if (field->type == PWIRE_TYPE_FLOAT || field->type == PWIRE_TYPE_DOUBLE)
		proto_double(out, ARGUMENT_REAL, value_double(value));
	else
		proto_number(out, numbers[field->type] ?: ARGUMENT_UNSIGNED, value.word);
	proto_end(out, argument);
}

void perfetto_put_fields(GString *out, const struct event_type *type, const struct value *values)
{
	g_autofree char *message = type->format ? message_of(type, values) : NULL;

	if (message)
		perfetto_put_text(out, "message", message);
	for (size_t i = 0; i < type->field_count; i++)
		put_argument(out, &type->fields[i], values[i]);
}

void perfetto_put_stack(GString *out, struct trace *trace, const struct event_type *type,
                        uint32_t stack)
{
	struct stack_frames frames = whole_stack_frames(trace, stack);

	if (!stack)
		return;

	size_t argument = proto_begin(out, EVENT_ARGUMENT);

	proto_text(out, ARGUMENT_NAME, stack_key(type));
	for (const struct trace_frame *frame; (frame = next_own_frame(&frames));) {
		size_t element = proto_begin(out, ARGUMENT_ELEMENT);

		proto_text(out, ARGUMENT_TEXT, frame->name);
		proto_end(out, element);
	}
	proto_end(out, argument);
}
