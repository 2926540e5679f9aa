/*
 * replanning.h: changes the selection of a planner that is in use. For the planning thread.
 *
 * Functions keep their families, and what the planner has handed out stays valid. "The programs"
 * are those that it has planned for, each with every module that was ever loaded into it.
 */
#pragma once

#include "plan/listing.h"

/* Its lists last until the next change. */
const struct selection *planner_selection(const struct planner *planner);

/* Takes the lists that a copy owns, and the flags. Events change in planner_events(). */
void planner_reselect(struct planner *planner, const struct selection *selection);

/* Quick, as the surveys stay. */
void planner_pause(struct planner *planner, bool is_paused);

/* A planner for the same programs, to try a selection out. `planner` must rest while it lasts. */
struct planner *planner_sibling(struct planner *planner, const struct selection *selection);

bool planner_has_programs(const struct planner *planner);
bool planner_is_program(const struct module *module);

/* As planner_list(), for all the programs, with each function once. */
GArray *planner_list_programs(struct planner *planner);

/*
 * What to tell the user of the first glob in `functions` that has matched nothing; or NULL.
 * One that names a module which is yet to be loaded does not count.
 */
char *planner_first_miss(struct planner *planner);

/* A copy has its own `functions`, `excluded`, `values` and `measured`, and shares the rest. */
struct selection selection_copy(const struct selection *selection);
void selection_free_copy(struct selection *copy);
