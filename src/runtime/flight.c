#include "runtime/flight.h"

#include "runtime/hot.h"
#include "runtime/session.h"
#include "runtime/sys.h"

bool flight_ask(void)
{
	if (!session_is_live() || !bulletin->takes_snapshots)
		return false;
	/* The recorder clears this when it looks, so a storm of calls rings only now and then. */
	if (!atomic_exchange(&shared->wants_snapshot, 1))
		ring_bell(&shared->drain_bell);
	return true;
}
