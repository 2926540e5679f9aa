#include "export/protobuf.h"

#include "base/bytes.h"
#include "base/escape.h"
#include "base/text.h"

void proto_varint(GString *out, uint64_t value)
{
	text_commit(out, (char *)put_varint((uint8_t *)text_reserve(out, VARINT_MAX), value));
}

void proto_number(GString *out, unsigned field, uint64_t value)
{
	proto_varint(out, PROTO_KEY(field, WIRE_VARINT));
	proto_varint(out, value);
}

void proto_double(GString *out, unsigned field, double value)
{
	proto_varint(out, PROTO_KEY(field, WIRE_FIXED64));
	g_string_append_len(out, (const char *)&value, sizeof(value));
}

void proto_text(GString *out, unsigned field, const char *text)
{
	size_t begun = proto_begin(out, field);

	append_printable(out, text);
	proto_end(out, begun);
}

size_t proto_begin(GString *out, unsigned field)
{
	proto_varint(out, PROTO_KEY(field, WIRE_SIZED));
	return out->len;
}

void proto_end(GString *out, size_t begun)
{
	uint8_t size[VARINT_MAX];

	g_string_insert_len(out, begun, (char *)size, put_varint(size, out->len - begun) - size);
}
