/* tracepoints.h: what probewire's own header has compiled into a module. */
#pragma once

#include "binary/dynamic.h"
#include "events/type.h"
#include "protocol/plan.h"

struct tracepoint_site {
	uint64_t code, target; /* `code` is 0 if it has no nop */
	uint64_t record;       /* its struct pwire_site */
	uint64_t subject;
	bool is_declared;
};

/* Of struct tracepoint_site, in order of `code`. */
GArray *tracepoint_sites_read(const struct image *image);

/* The one whose nop is at `address`, or NULL. `sites` may be NULL. */
const struct tracepoint_site *tracepoint_site_at(const GArray *sites, uint64_t address);

/* As enums_new() in events/description.h. */
GHashTable *tracepoint_enums_read(const struct dynamic *dynamic);

/* NULL for a key, and for what cannot be recorded. */
struct event_type *tracepoint_site_type(const struct image *image,
                                        const struct tracepoint_site *site, GHashTable *enums);

enum section_role {
	SECTION_PLAIN,
	SECTION_NOTRACE, /* holds the functions marked PWIRE_NOTRACE */
	SECTION_LIBRARY, /* holds the code of probewire's library and header */
};

enum section_role section_role_of(const char *name);
bool is_library_code(const struct image *image, uint64_t address);

/* Where the items of one of the library's sections are loaded; empty if they are not. */
struct plan_array tracepoint_section(const struct image *image, const char *name, size_t item_size);
