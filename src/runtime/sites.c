#include "runtime/sites.h"

#include "runtime/session.h"

enum {
	/* The rest of the table is kept for sites without a caller, so that calls still count. */
	MAX_LOCATED_SITES = MAX_SITES / 4 * 3,
	MAX_CHAIN = 1024, /* a longer one is a loop that someone scribbled */
	BYTES_PER_BUCKET = 32,
};

uint32_t site_intern(uint32_t function, uint64_t location)
{
	uint64_t key = (uint64_t)function << SITE_LOCATION_BITS | location;
	_Atomic uint32_t *bucket =
		&shared->site_buckets[(location / BYTES_PER_BUCKET + function % 256 +
	                               (location ? 0 : function)) %
	                              SITE_BUCKETS];
	uint32_t first = atomic_load(bucket), site = first;

	for (int steps = 0; site && site < MAX_SITES && steps < MAX_CHAIN; steps++) {
		if (shared->sites[site].key == key)
			return site;
		site = shared->sites[site].next;
	}

	uint32_t count = atomic_load(&shared->site_count);
	if (location && count >= MAX_LOCATED_SITES)
		return site_intern(function, 0);
	if (count >= MAX_SITES - 1 ||
	    (site = atomic_fetch_add(&shared->site_count, 1) + 1) >= MAX_SITES)
		return 0;
	/* Two processes may both add the same key. The recorder takes the two ids for one site. */
	shared->sites[site].key = key;
	do
		shared->sites[site].next = first;
	while (!atomic_compare_exchange_weak(bucket, &first, site));
	return site;
}
