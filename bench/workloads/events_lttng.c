// flags: -Ibench/workloads
/* LTTng-UST's provider for events.c. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "events_lttng.h"
