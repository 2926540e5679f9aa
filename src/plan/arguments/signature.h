/*
 * signature.h: what can be shown of a function's arguments and result, and where each lies.
 * What is not known for certain is left out.
 */
#pragma once

#include "arch/arch.h"
#include "events/type.h"
#include "protocol/capture.h"

/* One thing to show of a value: a scalar is its own only part, and a struct has several. */
struct part {
	char *path; /* "" or such as ".origin.x" */
	enum pwire_type type;
	GArray *labels; /* of an enum, whose names last as long as the signature is being made */
	uint64_t first_bit, bits;
	uint64_t length_offset; /* of a PWIRE_TYPE_TEXT, whose pointer is at first_bit */
};

/* A type, taken apart. */
struct shape {
	struct layout layout;
	bool is_reference; /* the parts are those of what it points to */
	size_t part_count;
	struct part parts[PWIRE_MAX_FIELDS];
};

/* Takes what `part` owns. Parts past the limit are dropped. */
void shape_add_part(struct shape *shape, struct part part);
void shape_add_scalar(struct shape *shape, const char *path, enum pwire_type type, uint64_t offset,
                      uint64_t size);
void shape_clear(struct shape *shape);
#define AUTO_SHAPE __attribute__((cleanup(shape_clear))) struct shape

/* The fields of an event type, and how to capture each. */
struct field_list {
	struct event_type *type;
	struct capture_item items[PWIRE_MAX_FIELDS];
};

struct signature {
	struct field_list arguments, result;
};

void field_list_add(struct field_list *list, const char *name, const struct shape *shape,
                    const struct placement *placement);
void field_list_add_constant(struct field_list *list, const char *name, const struct shape *shape,
                             uint64_t value);
