/* call_fields.h: prints what --args and --stack recorded. */
#pragma once

#include "trace/visitor.h"

/* `(n=3, path="a")`, or `()`. */
void append_arguments(GString *out, const struct call_values *values);

/* ` = 5` or ` = {x=1, y=2}`, or nothing. */
void append_result(GString *out, const struct call_values *values);

/* As stack_frames_next(), but passes over the helpers through which an event fires. */
const struct trace_frame *next_own_frame(struct stack_frames *frames);

/* Such as "parse at read.c:12". */
void append_stack_frame(GString *out, const struct trace_frame *frame);

/* What a stack is called beside the fields of `type`, which may be NULL or have the plain name. */
const char *stack_key(const struct event_type *type);

/* A JSON object: the fields, if there is a type, and the stack, if there is one. */
void append_fields_and_stack(GString *out, struct trace *trace, const struct event_type *type,
                             const struct value *values, uint32_t stack);

/* The same of a call's arguments, and then its result. */
void append_call_json(GString *out, struct trace *trace, const struct call_values *values);
