/*
 * suspensions.h: remembers suspended calls until they are resumed. Private to the cursor.
 * The file gives a call no identity, so it is known by its process, its site and when it began.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct suspension {
	uint32_t process, site;
	uint64_t entered_ns;

	uint32_t thread;
	bool is_whole;
	uint64_t lasted_ns;
	uint64_t overhead_ns; /* how far that thread's clock was behind the real one */
};

struct suspensions *suspensions_new(void);
void suspensions_free(struct suspensions *suspensions);

/* Past a limit, it is not remembered. */
void suspensions_add(struct suspensions *suspensions, const struct suspension *suspension);

/*
 * Moves into `found` the call, of its process and site, that began nearest to `entered_ns`.
 * That time may be off by what two readings of a clock differ over `age_ns`.
 */
bool suspensions_take(struct suspensions *suspensions, struct suspension *found,
                      uint64_t entered_ns, uint64_t age_ns);
