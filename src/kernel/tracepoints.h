/* tracepoints.h: the kernel's tracepoints, and how to read their records. tracefs tells both. */
#pragma once

#include "events/type.h"
#include "kernel/bpf/layout.h"

/* Where a field lies in a tracepoint's record. */
struct field_place {
	uint16_t offset, size;
	enum {
		PLACE_DIRECT,
		PLACE_LOCATED,  /* the field holds the offset and the size of its data */
		PLACE_RELATIVE, /* the same, with an offset from its own end */
	} kind;
};

struct kernel_tracepoint {
	struct event_type *type; /* with the first PWIRE_MAX_FIELDS fields */
	struct field_place places[PWIRE_MAX_FIELDS];
	uint32_t number; /* by which perf knows it */
	struct tracepoint_extent extent;
	uint32_t fields_left_out;
};

/* Each reads "system:name". */
GStrv kernel_tracepoint_names(GError **error);

struct kernel_tracepoint *kernel_tracepoint_read(const char *name, GError **error);
void kernel_tracepoint_free(struct kernel_tracepoint *tracepoint);
DEFINE_AUTO(kernel_tracepoint)

/* From the text of its file `format`. */
struct kernel_tracepoint *kernel_tracepoint_parse(const char *name, const char *format);

/* `fields` is its record from offset 8 on, into which the values point. */
void kernel_tracepoint_values(const struct kernel_tracepoint *tracepoint, struct bytes fields,
                              struct value *values);
