/* arguments.h: appends what an event carries, as the debug annotations of the open TrackEvent. */
#pragma once

#include "trace/trace.h"

void perfetto_put_text(GString *out, const char *name, const char *text);
void perfetto_put_fields(GString *out, const struct event_type *type, const struct value *values);

/* Nothing if `stack` is 0. `type` is that of the fields beside it, or NULL. */
void perfetto_put_stack(GString *out, struct trace *trace, const struct event_type *type,
                        uint32_t stack);
