/* board.h: the histograms of a session. Any thread may add one, or read them all, at any time. */
#pragma once

#include "aggregate/reading.h"
#include "session/session.h"

struct board;

/* `session` must outlive it. */
struct board *board_new(struct session *session);
/* The same for histograms that no probe fills: all values come through board_feed(). */
struct board *board_new_fed(struct session *session);
void board_feed(struct board *board, uint32_t id, uint64_t value);

void board_free(struct board *board);

/* Gives a copy of `series` an id, and a name that no other has. NULL if there are too many. */
const struct series *board_add(struct board *board, struct series series);
const struct series *board_series(struct board *board, uint32_t id);

enum board_action {
	BOARD_START,
	BOARD_STOP, /* it keeps what it has, and takes no more */
	BOARD_RESET,
	BOARD_REMOVE, /* its name is then free */
};

/* An `id` of 0 stands for all, and stops those that are yet to come too. */
void board_act(struct board *board, uint32_t id, enum board_action action);

/* While it is paused no histogram counts, whether or not it was stopped. */
void board_pause(struct board *board, bool is_paused);

/* The clock tells for how long calls could be seen. It stands at first. */
void board_run_clock(struct board *board, bool runs);

/* Those that have been used or are shown empty. A view resets them by keeping one as its base. */
struct snapshot {
	uint64_t time_ns; /* by the board's clock */
	uint32_t cpu_count;
	GPtrArray *readings; /* in order of id */
};

/* NULL once the program has written over the shared memory. */
struct snapshot *board_read(struct board *board);
struct snapshot *board_read_all(struct board *board); /* with the unused ones too */
void snapshot_free(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

/* As reading_since(), for each of the later one's. */
struct snapshot *snapshot_since(const struct snapshot *later, const struct snapshot *earlier);

/* NULL if it has none, or is NULL. */
const struct reading *snapshot_find(const struct snapshot *snapshot, const struct series *series);

/* The same for the series of `later`, but NULL if that has been reset since. */
const struct reading *snapshot_find_before(const struct snapshot *earlier,
                                           const struct reading *later);
