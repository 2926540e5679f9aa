/* auto.h: `AUTO(thing) it = thing_new()` declares a `struct thing *` that its scope frees. */
#pragma once

/* Goes after the declaration of thing_free(), which is never called with NULL. */
#define DEFINE_AUTO(name)                                                                          \
	static inline void name##_auto_free(struct name **owner)                                   \
	{                                                                                          \
		if (*owner)                                                                        \
			name##_free(*owner);                                                       \
	}

#define AUTO(name) __attribute__((cleanup(name##_auto_free))) struct name *
