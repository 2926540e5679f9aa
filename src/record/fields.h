/* fields.h: the source of events with typed fields: tracepoints, markers and USDT probes. */
#pragma once

#include "record/source.h"

extern const struct event_source fields_source;
