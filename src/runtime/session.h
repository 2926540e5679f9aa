/* session.h: this process's link to the recorder, which is memory alone once it is made. */
#pragma once

#include <linux/futex.h>

#include "protocol/handshake.h"
#include "protocol/shared.h"

extern struct shared *shared;
extern const struct bulletin *bulletin;

/* SESSION_PREFIX and the session, to hand on at exec. */
extern char session_variable[sizeof(SESSION_PREFIX) + SESSION_SIZE];

/* Takes our variables out of the first environment, and reaches the recorder that they name. */
bool session_join(char **environment);

/* Set when a sandbox forbids what we do. We then make no system call and read no clock. */
extern atomic_bool session_is_quiet;
void session_go_quiet(void);

/* False once the recorder has stopped or died, or we are quiet. It never becomes true again. */
static inline bool session_is_live(void)
{
	uint32_t holder = *(const volatile uint32_t *)&bulletin->alive;

	return (holder & FUTEX_TID_MASK) && !session_is_quiet &&
	       !atomic_load_explicit(&bulletin->stopped, memory_order_relaxed);
}

/* Waits until `*word` is not `seen`, or for long enough to ask session_is_live() again. */
void session_wait(const _Atomic uint32_t *word, uint32_t seen);

/* NULL if the memory cannot be mapped. What they return stays mapped. */
struct chunk *session_chunk(uint32_t index);
const void *session_bulletin_at(uint64_t offset, uint64_t size);

/* Never 0. */
static inline uint64_t session_new_image(void)
{
	return atomic_fetch_add(&shared->images, 1) + 1;
}

static inline void session_count(enum mishap mishap, uint64_t count)
{
	atomic_fetch_add(&shared->mishaps[mishap], count);
}
