#include <errno.h>

#include "library/api.h"
#include "protocol/tracepoint.h"

int pwire_snapshot(void)
{
	return &pwire_runtime_1 && pwire_runtime_1.ask_for_snapshot() ? 0 : -ESRCH;
}
