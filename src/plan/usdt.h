/*
 * usdt.h: a module's USDT probes that are selected: their arguments, and room for a jump at each.
 */
#pragma once

#include "binary/dynamic.h"
#include "binary/usdt.h"
#include "events/table.h"
#include "plan/builder.h"
#include "plan/site.h"

struct usdt_probe {
	uint64_t address; /* first */
	uint64_t semaphore;
	char *name;
	const struct event_entry *entry; /* NULL if its arguments cannot be read */
	struct operand operands[PWIRE_MAX_FIELDS];
	const char *reason; /* why it is not traced; or NULL */
	bool wants_stack;

	/* The instructions that move with its nop. SITE_NONE if it moves with something else. */
	struct site site;
	uint32_t region;
};

/* Of struct usdt_probe, in order of address; NULL for none. Offers each one's type to `events`. */
GArray *usdt_select(const struct dynamic *dynamic, struct event_table *events);

/* The first at or after `address`, or probes->len. */
guint usdt_first_from(const GArray *probes, uint64_t address);

/* `entry` is the site at the start of the probe's function. Call it in order of address. */
void usdt_find_room(struct code_map *map, GArray *probes, guint index, const struct site *entry);

/* Whether the instruction at `address` has moved for a probe. */
bool usdt_has_moved(const GArray *probes, uint64_t address);

/* Writes what the runtime needs of each probe. Returns a new array of their stub offsets. */
uint32_t *usdt_write_records(struct builder *builder, const GArray *probes);

static inline struct usdt_probe *usdt_at(const GArray *probes, guint index)
{
	return &g_array_index(probes, struct usdt_probe, index);
}
