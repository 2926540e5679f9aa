/*
 * rulebook.h: turns specs into histograms on the board, and into rules for the runtime, as the
 * functions and tracepoints that they name come up. For the request thread.
 */
#pragma once

#include "aggregate/board.h"
#include "aggregate/spec.h"

/* A histogram and that of its gaps, by id. */
struct series_pair {
	uint32_t histogram, gaps;
};

/* A spec at work. */
struct order {
	const struct spec *spec;
	struct series_pair series;
	GHashTable *by_family; /* of struct series_pair, for one that is per function */
	bool has_start, has_end;
};

struct rulebook {
	struct session *session;
	struct board *board;
	GArray *orders;
	bool profiles; /* its one order is for every function, with self times and no gaps */
};

/* With NULL for `specs`, it profiles. Clear it even if this fails. */
bool rulebook_init(struct rulebook *book, struct session *session, struct board *board,
                   const GArray *specs, GError **error);
void rulebook_clear(struct rulebook *book);

void rulebook_add_plan(struct rulebook *book, const struct plan *plan);

/* Takes `rules` in any order. False if there are none, or no room for them. */
bool rulebook_post(struct rulebook *book, uint32_t source, struct rule_list head, GArray *rules);

/* Whether there were specs, and none found all that it names. */
bool rulebook_was_in_vain(const struct rulebook *book);

#define FOR_EACH_ORDER(order, book)                                                                \
	for (struct order *order = (struct order *)(book)->orders->data,                           \
	                  *end_ = order ? order + (book)->orders->len : NULL;                      \
	     order != end_; order++)
