/*
 * lives.h: sorts the kernel's context switches into a schedule for each thread.
 * Where records are missing the state is unknown, never guessed. Times are in ticks.
 */
#pragma once

#include "record/waits/rings.h"
#include "record/waits/schedule.h"

/* A thread, from its start or its exec to its end or its next exec. */
struct life {
	uint64_t end;
	struct schedule news;
	size_t handed_over; /* of its phases */
	/* After a gap it counts as running, as it must be if it writes an event before a record. */
	bool is_assumed;
	uint64_t asleep_at; /* when it was seen blocked after that gap, or 0 */
	bool is_early; /* older than the records, so it may have had an exec that none tells of */
	uint64_t claimed_at;  /* or 0 */
	struct life **holder; /* who points to it, or NULL */
};

struct lives {
	GHashTable *by_tid; /* an array of them, oldest first */
	uint64_t start;     /* of the records; UINT64_MAX until they have begun */
	uint64_t gap_end, dropped;
};

void lives_init(struct lives *lives);
void lives_clear(struct lives *lives);

/* The records are whole from `time` on. Then comes lives_meet() for each thread that there is. */
void lives_begin(struct lives *lives, uint64_t time);
void lives_meet(struct lives *lives, pid_t tid, uint64_t asleep_at);

/* Ends those that were not met: no record will tell of them. */
void lives_drop_unmet(struct lives *lives);

void lives_take_switch(struct lives *lives, pid_t tid, enum switch_kind kind, uint64_t time);

/* Records are missing, which may be any thread's. */
void lives_take_gap(struct lives *lives, uint64_t start, uint64_t end);

/* Points `*holder` to the thread, if known, that had the number `tid` when it ran at `time`. */
void lives_claim(struct lives *lives, pid_t tid, uint64_t time, struct life **holder);

/* Adds to its holder's schedule what that lacks. */
void lives_hand_over(struct lives *lives, struct life *life, struct schedule *schedule);

/* No event has shown that it ran after the last gap, and none will. */
void lives_withdraw_assumption(struct lives *lives, struct life *life, uint64_t now);

/* Frees those that nobody holds and that had ended by `time`. */
void lives_forget(struct lives *lives, uint64_t time);
