/*
 * parking.h: one process's calls that are open but on no thread, such as a suspended coroutine's.
 * Some will never be resumed, and there is no telling which: past a limit the oldest are dropped.
 * Any thread may call it.
 */
#pragma once

#include <stdbool.h>

#include "record/calls/stack.h"

/* Calls that adjoin on one stack. */
struct parked {
	uint64_t time;
	uint64_t parent; /* the word of the call that they lay on */
	uint64_t position, serial;
	GList age;
	size_t count;
	struct frame frames[]; /* outermost first */
};

struct parking {
	GMutex lock;
	GTree *by_position; /* of the innermost call */
	GQueue by_age;
	uint64_t serials;
	_Atomic size_t frames;
};

void parking_init(struct parking *parking);
void parking_clear(struct parking *parking);

/* With room for `count` frames. Free it with g_free(). */
struct parked *parked_new(size_t count);

/* Takes it over. */
void parking_add(struct parking *parking, struct parked *parked);

/* Each hands over the stack that an event belongs on, or returns NULL. */
struct parked *parking_take_for_exit(struct parking *parking, struct event exit);
struct parked *parking_take_for_entry(struct parking *parking, struct event entry);
