#include <errno.h>

#include "library/api.h"
#include "library/lock.h"

int pwire_snapshot_(void)
{
	const struct runtime_link *runtime = &pwire_runtime_1 ?: library_owner.runtime;

	return runtime && runtime->ask_for_snapshot() ? 0 : -ESRCH;
}
