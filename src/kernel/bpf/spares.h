/*
 * spares.h: the kernel passes over a program that is already running on the CPU, and interrupts
 * free much. So a hook can have a spare program that runs second, and steps in if the first has not
 * left word that it took the event.
 */
#pragma once

#include "kernel/bpf/scope.h"

/* NULL outside interrupts, where nothing is passed over. */
INLINE uint64_t *own_word(void *taken)
{
	uint32_t level = context_level();

	return level == IN_TASK ? NULL : bpf_map_lookup_elem(taken, &level);
}

INLINE void leave_word(void *taken, uint64_t block)
{
	uint64_t *word = own_word(taken);

	if (word)
		*word = ~block;
}

/* A word goes stale if the spare was passed over. At worst, one miss then stays a miss. */
INLINE bool steps_in(void *taken, uint64_t block)
{
	uint64_t *word = own_word(taken);
	bool was_missed = word && *word != ~block;

	if (word)
		*word = 0;
	if (was_missed)
		__sync_fetch_and_add(&scope_state.missed, -1);
	return was_missed;
}

/*
 * Makes at_NAME and spare_NAME, of which one calls take_NAME(context) for each event. `block` is an
 * expression of `context` that mostly differs from one event to the next.
 */
#define WITH_SPARE(section, name, block)                                                           \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);                                           \
		__uint(max_entries, CONTEXT_LEVELS);                                               \
		__type(key, uint32_t);                                                             \
		__type(value, uint64_t);                                                           \
	} taken_##name SEC(".maps");                                                               \
                                                                                                   \
	SEC(section) int at_##name(void *context)                                                  \
	{                                                                                          \
		leave_word(&taken_##name, block);                                                  \
		take_##name(context);                                                              \
		return 0;                                                                          \
	}                                                                                          \
                                                                                                   \
	SEC(section) int spare_##name(void *context)                                               \
	{                                                                                          \
		if (steps_in(&taken_##name, block))                                                \
			take_##name(context);                                                      \
		return 0;                                                                          \
	}
