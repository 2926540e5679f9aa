/* functions.h: gives functions their ids. Any thread may call; none holds the lock for long. */
#pragma once

#include "plan/planner.h"

struct function_table;

struct function_table *function_table_new(void);
void function_table_free(struct function_table *table);

/*
 * Keeps a copy of `function`, with an id. A `family` of 0 becomes that id, and a missing `symbol`
 * is made from `module_offset`. Any other symbol must outlive the table.
 */
const struct function *function_table_add(struct function_table *table, struct function function,
                                          uint64_t module_offset);

/*
 * From now on, to add a function again gives the same one. If the selection says something else of
 * it, that gives a new one in the same family.
 */
void function_table_recognise(struct function_table *table);

/* "module+0xoffset" */
char *unnamed_function(const struct module *module, uint64_t module_offset);

const struct function *function_table_get(struct function_table *table, uint64_t id);
