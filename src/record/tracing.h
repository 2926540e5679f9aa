/* tracing.h: the kind of session that writes a trace. Its options are a struct record_options. */
#pragma once

#include "record/options.h"
#include "session/session.h"

extern const struct session_kind tracing_session;
