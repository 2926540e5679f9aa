/*
 * rulebook.h: turns specs into histograms on the board, and into rules for the runtime, as the
 * functions and tracepoints that they name come up. For the planning thread.
 */
#pragma once

#include "aggregate/series.h"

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
	bool profiles;        /* its one order is for every function, with self times and no gaps */
	GHashTable *ruled;    /* the functions that it has seen since the specs last changed */
	uint32_t event_count; /* the same, for types of event */
	GHashTable *annotations; /* the series of the programs' own histograms */
};

/* With NULL for `specs`, it profiles. Clear it even if this fails. */
bool rulebook_init(struct rulebook *book, struct session *session, struct board *board,
                   const GArray *specs, GError **error);
void rulebook_clear(struct rulebook *book);

/* Specs that stay keep their order and come first. Their rules are then to be posted again. */
void rulebook_revise(struct rulebook *book, const GArray *specs);

void rulebook_add_plan(struct rulebook *book, const struct plan *plan);

static inline struct rule rule_for(const struct order *order, struct series_pair series,
                                   enum measure kind)
{
	return (struct rule){ .histogram = series.histogram,
		              .gaps = series.gaps,
		              .kind = kind,
		              .bits = order->spec->bits };
}

bool rulebook_has(const struct rulebook *book, uint32_t source);

/* Takes `rules` in any order. */
void rulebook_post(struct rulebook *book, uint32_t source, const struct rule_list *head,
                   GArray *rules);

/* Whether nothing that the specs or the programs asked for came up. */
bool rulebook_was_in_vain(const struct rulebook *book);

#define FOR_EACH_ORDER(name, book)                                                                 \
	for (struct order * (name) = (struct order *)(book)->orders->data;                         \
	     (name) && (name) < (struct order *)(book)->orders->data + (book)->orders->len;        \
	     (name)++)
