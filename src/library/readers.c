#include "library/readers.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>

#include "library/api.h"
#include "library/error.h"
#include "patch/patch.h"
#include "patch/sys.h"

enum {
	MAX_READERS = 1 << 16,
	TRIES_BEFORE_GROWING = 4,
	SPINS_BEFORE_SLEEPING = 2000,
	SLEEP_NS = 20000,
};

/* Probes run even after a thread's destructors, so a seat is taken back only once it is gone. */
static struct seat {
	_Alignas(64) struct pwire_reader reader;
	_Atomic uint64_t owner; /* pid << 32 | tid, or 0 */
} seats[MAX_READERS];

static _Atomic uint32_t seat_count, next_to_try;

__thread struct pwire_reader *pwire_reader_;

static uint64_t calling_thread(void)
{
	return (uint64_t)SYS(SYS_getpid) << 32 | SYS(SYS_gettid);
}

/* A fork that ran no handlers leaves a living thread with its parent's ids. */
static bool is_gone(uint64_t owner, uint64_t self)
{
	return owner >> 32 == self >> 32 && SYS(SYS_tgkill, owner >> 32, (uint32_t)owner) == -ESRCH;
}

static bool take(struct seat *seat, uint64_t self)
{
	uint64_t owner = seat->owner;

	if ((owner && !is_gone(owner, self)) ||
	    !atomic_compare_exchange_strong(&seat->owner, &owner, self))
		return false;
	__atomic_store_n(&seat->reader.state, (seat->reader.state | 1) + 1, __ATOMIC_RELEASE);
	pwire_reader_ = &seat->reader;
	return true;
}

struct pwire_reader *pwire_claim_reader_(void)
{
	uint64_t self = calling_thread();

	for (;;) {
		uint32_t count = seat_count;
		uint32_t tries = count == MAX_READERS ? count : TRIES_BEFORE_GROWING;

		for (uint32_t i = 0; i < tries && i < count; i++)
			if (take(&seats[next_to_try++ % count], self))
				return pwire_reader_;
		if (count == MAX_READERS)
			return NULL;
		if (atomic_compare_exchange_strong(&seat_count, &count, count + 1) &&
		    take(&seats[count], self))
			return pwire_reader_;
	}
}

static void wait_for(const struct seat *seat)
{
	/* Acquire, pairs with the release in pwire_depart_(). */
	uint64_t state = __atomic_load_n(&seat->reader.state, __ATOMIC_ACQUIRE);

	for (unsigned spins = 0;
	     state & 1 && __atomic_load_n(&seat->reader.state, __ATOMIC_ACQUIRE) == state;) {
		if (spins++ < SPINS_BEFORE_SLEEPING)
			continue;
		if (is_gone(seat->owner, calling_thread()))
			return;
		nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
	}
}

int readers_wait(void)
{
	if (pwire_reader_ && pwire_reader_->state & 1)
		return library_fail(EDEADLK, "a probe cannot call pwire_synchronize(), which would "
		                             "wait for it; call that after it has returned");
	if (!patch_sync_threads())
		return library_fail(EPERM, "cannot wait for probes: allow the membarrier system "
		                           "call in the sandbox");
	for (uint32_t i = 0, count = seat_count; i < count; i++)
		wait_for(&seats[i]);
	return 0;
}

void readers_forget_others(void)
{
	for (struct seat *seat = seats; seat < seats + seat_count; seat++) {
		if (&seat->reader == pwire_reader_)
			seat->owner = calling_thread();
		else
			*seat = (struct seat){ 0 };
	}
}
