/* protobuf.h: appends the fields of a protocol buffer to a string. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_SIZED = 2,
};

#define PROTO_KEY(field, wire_type) ((field) << 3 | (wire_type))

/* With no key: an element of a packed field. */
void proto_varint(GString *out, uint64_t value);

void proto_number(GString *out, unsigned field, uint64_t value);
void proto_double(GString *out, unsigned field, double value);

/* Made printable, as a string must be UTF-8. */
void proto_text(GString *out, unsigned field, const char *text);

/* Opens a message or a packed field; give the result to proto_end(). They nest. */
size_t proto_begin(GString *out, unsigned field);
void proto_end(GString *out, size_t begun);
