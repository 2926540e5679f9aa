#include "kernel/tracepoints.h"

#include <stdio.h>
#include <string.h>

#include "kernel/tracefs.h"

enum {
	COMMON_FIELDS_SIZE = 8
};

/* A system call's format shows each argument as an unsigned long, whatever it is. */
static const struct {
	const char *declared_as;
	uint16_t size;
	bool is_signed;
} argument_types[] = {
	{ "int", 4, true },           { "pid_t", 4, true },     { "clockid_t", 4, true },
	{ "timer_t", 4, true },       { "mqd_t", 4, true },     { "key_t", 4, true },
	{ "key_serial_t", 4, true },  { "__s32", 4, true },     { "rwf_t", 4, true },
	{ "long", 8, true },          { "off_t", 8, true },     { "loff_t", 8, true },
	{ "unsigned int", 4, false }, { "unsigned", 4, false }, { "u32", 4, false },
	{ "__u32", 4, false },        { "uid_t", 4, false },    { "gid_t", 4, false },
	{ "umode_t", 2, false },
};

GStrv kernel_tracepoint_names(GError **error)
{
	g_autofree char *text = tracefs_read("available_events", error);

	return text ? g_strsplit(g_strchomp(text), "\n", -1) : NULL;
}

static const char *after(const char *text, const char *prefix)
{
	return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static enum pwire_type type_of_argument(const char *declared_as, struct field_place *place)
{
	for (size_t i = 0; i < G_N_ELEMENTS(argument_types); i++) {
		if (g_str_equal(declared_as, argument_types[i].declared_as)) {
			place->size = argument_types[i].size;
			return argument_types[i].is_signed ? PWIRE_TYPE_SIGNED
			                                   : PWIRE_TYPE_UNSIGNED;
		}
	}
	return PWIRE_TYPE_UNSIGNED;
}

static enum pwire_type type_of(const char *declared_as, struct field_place *place, bool is_signed,
                               bool is_argument)
{
	const char *plain = after(declared_as, "const ");

	if (g_str_has_prefix(plain, "char["))
		return PWIRE_TYPE_STRING;
	if (strchr(plain, '[') || place->kind != PLACE_DIRECT || place->size > sizeof(uint64_t) ||
	    !place->size)
		return PWIRE_TYPE_BYTES;
	if (strchr(plain, '*'))
		return PWIRE_TYPE_POINTER;
	if (g_str_equal(plain, "bool"))
		return PWIRE_TYPE_BOOL;
	if (is_argument)
		return type_of_argument(plain, place);
	return is_signed ? PWIRE_TYPE_SIGNED : PWIRE_TYPE_UNSIGNED;
}

/* From "__print_symbolic(REC->NAME, { 1, "LABEL" }, ...)", where the format prints it so. */
static void add_labels(struct event_type *type, struct field *field, const char *format)
{
	g_autofree char *start = g_strdup_printf("__print_symbolic(REC->%s", field->name);
	const char *at = strstr(format, start);
	char name[128];
	long value;

	at = at ? at + strlen(start) : "";
	for (int length = 0;
	     sscanf(at, " , { %li , \"%127[^\"]\" }%n", &value, name, &length) == 2 && length;
	     at += length, length = 0)
		event_type_add_label(type, field, (struct label){ value, name });
}

/* `declaration` reads as in C, but may start with __data_loc or __rel_loc. */
static void add_field(struct kernel_tracepoint *tracepoint, const char *declaration,
                      struct field_place place, bool is_signed, const char *format)
{
	struct event_type *type = tracepoint->type;
	struct tracepoint_extent *extent = &tracepoint->extent;
	const char *start = after(after(declaration, "__data_loc "), "__rel_loc ");
	const char *array = g_str_has_suffix(start, "]") ? strchr(start, '[') : strchr(start, '\0');
	const char *name = array;

	if (start != declaration) {
		extent->last_locator = place.offset;
		extent->is_relative = g_str_has_prefix(declaration, "__rel_loc ");
		place.kind = extent->is_relative ? PLACE_RELATIVE : PLACE_LOCATED;
	}
	extent->fixed_size = MAX(extent->fixed_size, place.offset + place.size);
	if (type->field_count == PWIRE_MAX_FIELDS) {
		tracepoint->fields_left_out++;
		return;
	}
	while (name > start && (g_ascii_isalnum(name[-1]) || name[-1] == '_'))
		name--;

	g_autofree char *base = g_strchomp(g_strndup(start, name - start));
	g_autofree char *declared_as = g_strconcat(base, array, NULL);
	g_autofree char *own_name = g_strndup(name, array - name);
	enum pwire_type field_type =
		type_of(declared_as, &place, is_signed, g_str_has_prefix(type->name, "syscalls:"));

	tracepoint->places[type->field_count] = place;
	add_labels(type, event_type_add_field(type, field_type, own_name, declared_as), format);
}

struct kernel_tracepoint *kernel_tracepoint_parse(const char *name, const char *format)
{
	struct kernel_tracepoint *tracepoint = g_new0(struct kernel_tracepoint, 1);
	g_auto(GStrv) lines = g_strsplit(format, "\n", -1);

	tracepoint->type = event_type_new(PWIRE_KIND_TRACEPOINT, name);
	tracepoint->extent.fixed_size = COMMON_FIELDS_SIZE;
	for (char **line = lines; *line; line++) {
		struct field_place place = { 0 };
		char declaration[256];
		int is_signed;

		if (sscanf(*line, " field:%255[^;]; offset:%hu; size:%hu; signed:%d", declaration,
		           &place.offset, &place.size, &is_signed) != 4)
			sscanf(*line, "ID: %u", &tracepoint->number);
		else if (place.offset >= COMMON_FIELDS_SIZE)
			add_field(tracepoint, declaration, place, is_signed, format);
	}
	return tracepoint;
}

struct kernel_tracepoint *kernel_tracepoint_read(const char *name, GError **error)
{
	g_autofree char *path = g_strdelimit(g_strdup_printf("events/%s/format", name), ":", '/');
	g_autofree char *format = tracefs_read(path, error);

	return format ? kernel_tracepoint_parse(name, format) : NULL;
}

void kernel_tracepoint_free(struct kernel_tracepoint *tracepoint)
{
	event_type_free(tracepoint->type);
	g_free(tracepoint);
}

/* As much of it as is there. */
static struct bytes part_of(struct bytes fields, size_t offset, size_t size)
{
	take_bytes(&fields, MIN(offset - COMMON_FIELDS_SIZE, bytes_left(&fields)));
	return take_bytes(&fields, MIN(size, bytes_left(&fields)));
}

static uint64_t number_in(struct bytes part, bool is_signed)
{
	size_t size = bytes_left(&part), spare_bits = 64 - 8 * size;
	uint64_t word = 0;

	if (!size)
		return 0;
	memcpy(&word, part.at, size);
	return is_signed ? (uint64_t)((int64_t)(word << spare_bits) >> spare_bits) : word;
}

static struct value data_in(struct bytes fields, struct field_place place, bool is_string)
{
	size_t offset = place.offset, size = place.size;

	if (place.kind != PLACE_DIRECT) {
		uint32_t locator = number_in(part_of(fields, offset, sizeof(locator)), false);

		offset = (uint16_t)locator + (place.kind == PLACE_RELATIVE ? offset + size : 0);
		size = locator >> 16;
	}

	struct bytes data = part_of(fields, offset, size);
	size_t there = bytes_left(&data);
	size_t length = is_string ? strnlen((const char *)data.at, there) : there;

	return (struct value){
		length << FIELD_SIZE_SHIFT | (length == there && there < size ? FIELD_IS_CUT : 0),
		data.at,
	};
}

void kernel_tracepoint_values(const struct kernel_tracepoint *tracepoint, struct bytes fields,
                              struct value *values)
{
	for (size_t i = 0; i < tracepoint->type->field_count; i++) {
		enum pwire_type type = tracepoint->type->fields[i].type;
		struct field_place place = tracepoint->places[i];

		if (type_has_data(type))
			values[i] = data_in(fields, place, type == PWIRE_TYPE_STRING);
		else
			values[i].word = number_in(part_of(fields, place.offset, place.size),
			                           type == PWIRE_TYPE_SIGNED);
	}
}
