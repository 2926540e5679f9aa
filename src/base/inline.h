/* inline.h: for the few functions that run for every event, where a call would cost too much. */
#pragma once

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* For code that has no GLib. */
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
