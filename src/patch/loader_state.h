/* loader_state.h: what the dynamic loader keeps for debuggers. It needs no libc. */
#pragma once

#include <link.h>

/* A program that names _r_debug has a stale copy of it; DT_DEBUG leads to the real one. */
static inline const struct r_debug_extended *first_namespace(void)
{
	const ElfW(Dyn) *entry = _r_debug.r_map ? _r_debug.r_map->l_ld : NULL;

	for (; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
			return (const struct r_debug_extended *)entry->d_un.d_ptr;
	return (const struct r_debug_extended *)&_r_debug;
}
