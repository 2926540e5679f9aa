/* The tracepoint of events.c, as LTTng-UST wants it declared. It reads this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "events_lttng.h"

#if !defined(EVENTS_LTTNG_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define EVENTS_LTTNG_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, pair, LTTNG_UST_TP_ARGS(int, number, long, size),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, number, number)
                                                       lttng_ust_field_integer(long, size, size)))

#endif

#include <lttng/tracepoint-event.h>
