/* format.h: describes a type of event in the layout of a tracefs `format` file. */
#pragma once

#include "events/type.h"

void append_event_format(GString *out, const struct event_type *type);
