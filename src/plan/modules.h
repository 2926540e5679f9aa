/* modules.h: the planner's own state, shared by the files that implement planner.h. */
#pragma once

#include "binary/sources.h"
#include "events/table.h"
#include "plan/arguments/dwarf_functions.h"
#include "plan/stubs.h"

struct module_state {
	struct module module;        /* first, so that a struct module * leads here */
	struct module_state *lender; /* whose image and symbols it uses; or NULL */
	struct image *image;
	struct dynamic dynamic;
	uint64_t first_location, location_count;
	bool is_system;
	bool is_off_limits; /* the loader, and our own runtime */
	bool is_program;    /* some process has it as its executable */

	/* Set by module_survey(). */
	bool is_surveyed;
	bool is_traced; /* as a whole, rather than a few functions that were named */
	struct symbols *symbols;
	struct imports *imports;
	struct allocators *allocators; /* with --heap */
	struct survey *survey;         /* of all its code, or NULL. Set under planner.lock. */
	GPtrArray *standing;           /* without one, the surveys of its standing patches */
	char *note;
	GArray *usdt; /* its selected probes, or NULL */

	struct sources *sources;
	struct described_functions *described; /* read for the first --args */
	GHashTable *calls;            /* from a name that it defines to a struct library_call */
	GHashTable *plans;            /* from what its imports lead to, to a struct module_plan */
	GHashTable *plans_by_process; /* from the modules loaded, to one of those */
	struct module_plan *paused_plan;
	GPtrArray *all_plans;            /* of struct kept_plan: those under any selection so far */
	uint32_t found, traced, skipped; /* the most in any of them */
	GPtrArray *company;  /* of a program: itself, and each module that was loaded with it */
	GHashTable *located; /* from an address to a struct function. Under planner.lock. */
};

struct kept_plan {
	struct module_plan plan;
	uint32_t edition; /* of the selection, if it traces anything */
};

struct planner {
	struct selection selection; /* it owns the lists that may change */
	struct selector *selector;
	GPtrArray *old_selectors; /* older functions point into them */
	struct function_table *functions;
	struct event_table *events;
	GHashTable *by_file;
	GPtrArray *other_symbols; /* that planner_judge() has seen */
	uint64_t next_location;
	uint32_t plan_count;
	bool traces_heap;

	GMutex lock;        /* between the planning thread and planner_locate() */
	GPtrArray *modules; /* by id. Grows under the lock. */
};

static inline struct module_state *state_of(const struct module *module)
{
	return (struct module_state *)module;
}

void module_state_free(struct module_state *state);

/* Adds the module that `lender` is in another planner, which must not change while this lasts. */
struct module_state *module_borrow(struct planner *planner, struct module_state *lender);

/* Has the next module_survey() start afresh. */
void module_forget_selection(struct module_state *state);

/* Decides how much of the module is traced, and surveys that. Only the first call does anything. */
void module_survey(struct planner *planner, struct module_state *state);

/* A struct library_call *, or NULL, for each import of loaded[index]. Surveys it first. */
GPtrArray *resolve_imports(struct planner *planner, const struct module *const *loaded,
                           size_t count, size_t index);

const struct sources *module_sources(struct module_state *state);
