/*
 * type.h: what an event is called and which typed fields it has, and one event's values.
 * Tracepoints, markers and USDT probes all have such a type. It does not change once it is made.
 */
#pragma once

#include <glib.h>

#include "base/auto.h"
#include "base/bytes.h"
#include "protocol/tracepoint.h"

/* Beside the kinds that a program declares: the types of what --args records of a call. */
#define KIND_ARGUMENTS ((enum pwire_kind)'a')
#define KIND_RESULT ((enum pwire_kind)'r')
#define RESULT_NAME "return"

static inline bool kind_is_of_call(enum pwire_kind kind)
{
	return kind == KIND_ARGUMENTS || kind == KIND_RESULT;
}

struct label {
	uint64_t value;
	const char *name;
};

struct field {
	const char *name;
	const char *declared_as; /* its type in the source, or "" */
	enum pwire_type type;
	GArray *labels; /* of an enum; or NULL */
};

struct event_type {
	enum pwire_kind kind;
	const char *name;   /* "provider:name" */
	const char *format; /* of a marker, whose fields are its arguments; or NULL */
	size_t field_count;
	struct field fields[PWIRE_MAX_FIELDS];
	GStringChunk *strings;
};

struct value {
	/* A number, or the bits of a double. If the type has data: as in protocol/tracepoint.h. */
	uint64_t word;
	const uint8_t *data; /* not terminated */
};

static inline size_t value_size(struct value value)
{
	return value.word >> FIELD_SIZE_SHIFT;
}

static inline double value_double(struct value value)
{
	return (union {
		       uint64_t word;
		       double number;
	       }){ value.word }
	        .number;
}

struct event_type *event_type_new(enum pwire_kind kind, const char *name);
void event_type_free(struct event_type *type);
DEFINE_AUTO(event_type)

/* There must be room. With no `name`, it is called arg0, arg1 and so on. */
struct field *event_type_add_field(struct event_type *type, enum pwire_type field_type,
                                   const char *name, const char *declared_as);
void event_type_add_label(struct event_type *type, struct field *field, struct label label);

/* Gives a new type the fields of a marker. False if a marker cannot hold them. */
bool event_type_set_format(struct event_type *type, const char *format);

/* -1 if there is none. */
int event_type_find_field(const struct event_type *type, const char *name);

/* NULL if the value has no name. */
const char *field_label(const struct field *field, uint64_t value);

/* Such as "int fd, size_t bytes", or a marker's format. */
char *event_type_prototype(const struct event_type *type);

/* "tracepoint", "marker", "span", "counter" or "usdt". */
const char *event_kind_name(enum pwire_kind kind);

/* As a trace holds it. Unpacking returns NULL for nonsense. */
GBytes *event_type_pack(const struct event_type *type);
struct event_type *event_type_unpack(struct bytes packed);
struct event_type *event_type_copy(const struct event_type *type);
