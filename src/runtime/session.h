/* session.h: this process's link to the recorder, which is memory alone once it is made. */
#pragma once

#include "protocol/orders.h"

extern struct shared *shared;
extern const struct bulletin *bulletin;

/* SESSION_PREFIX and the session, to hand on at exec. */
extern char session_variable[sizeof(SESSION_PREFIX) + SESSION_SIZE];

/* Takes our variables out of the first environment, and reaches the recorder that they name. */
bool session_join_by_environment(char **environment);

/* `session` is as in a struct errand. Nothing is recorded until session_begin(). */
bool session_join(const char *session, bool is_calm);
void session_begin(void);

/* Lets go of the session's memory, if there is any. Probes may go on running, to no effect. */
void session_leave(void);

extern atomic_bool session_is_over; /* or has yet to begin */
extern uint32_t session_era;        /* counts the sessions that were joined */

extern struct desk pwire_desk_1 __attribute__((visibility("protected")));

/* Set when a sandbox forbids what we do. We then make no system call and read no clock. */
extern atomic_bool session_is_quiet;
void session_go_quiet(void);

/* False once the recorder has stopped or died, or we are quiet. */
static inline bool session_is_live(void)
{
	return !session_is_over && !session_is_quiet && bulletin_is_live(bulletin);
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
