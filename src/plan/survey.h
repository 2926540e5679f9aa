/*
 * survey.h: what is to be done to each function of a code map, and where. It depends on the
 * selection but not on the process, so it is made once for a module and then does not change.
 */
#pragma once

#include "plan/allocators.h"
#include "plan/functions.h"
#include "plan/selector.h"
#include "plan/usdt.h"

struct target {
	const struct function *function; /* NULL unless the region is a function */
	struct site site;
	struct allocator_entry *allocator; /* or NULL */
	uint8_t hook;                      /* enum runtime_entry, or 0 */
	bool is_selected;
	bool is_named;   /* by a glob without wildcards */
	bool is_exposed; /* it must see its real return address */
	bool is_guarded; /* so it gets a probe even if it is not selected */
};

struct survey {
	struct code_map *map;
	struct target *targets; /* one for each region */
	const GArray *usdt;     /* or NULL */
};

struct survey_request {
	struct function_table *functions;
	struct selector *selector;
	const struct module *module;
	const struct dynamic *dynamic;
	bool is_system;                /* only what is named is selected */
	struct allocators *allocators; /* or NULL. The surveys note which of them they hook. */
	GArray *usdt; /* the probes to find room for, which must outlive the survey; or NULL */
};

/* Takes the map of a whole image. */
struct survey *survey_image(const struct survey_request *request, struct code_map *map);

/* Surveys, each of one function, that hold only the module's standing patches and allocators. */
void survey_standing_patches(const struct survey_request *request, GPtrArray *surveys);

void survey_free(struct survey *survey);

static inline bool target_is_patched(const struct target *target)
{
	return target->site.method != SITE_NONE;
}

/* Gives every function its name, id and family, and asks the selector about it. */
void name_functions(const struct survey_request *request, struct survey *survey);
