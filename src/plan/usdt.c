#include "plan/usdt.h"
#include "base/compare.h"

#include <string.h>

#define UNKNOWN_OPERAND "an argument is neither in a general register nor in plain memory"

static bool is_in_module(const struct image *image, uint64_t address, size_t size)
{
	return address >= image->start && address <= image->end && size <= image->end - address;
}

/* A symbol becomes a distance from the program counter. */
static const char *resolve(const struct dynamic *dynamic, uint64_t pc, struct bytes symbol,
                           struct operand *operand)
{
	g_autofree char *name = g_strndup((const char *)symbol.at, bytes_left(&symbol));
	uint64_t address = variable_address(dynamic, name);

	if (!address)
		return "an argument is a variable whose symbol is stripped or ambiguous";
	address += operand->offset;
	if (operand->base != NO_REGISTER && operand->base != ARCH_DWARF_PC) {
		operand->offset = address;
		return dynamic->image->is_position_dependent ? NULL : UNKNOWN_OPERAND;
	}
	if (operand->kind == OPERAND_MEMORY && operand->index == NO_REGISTER &&
	    is_in_module(dynamic->image, address, operand->size))
		operand->kind = OPERAND_STATIC;
	operand->base = ARCH_DWARF_PC;
	operand->offset = address - pc;
	return NULL;
}

/* [-]SIZE[f]@OPERAND. Returns why not, or NULL. */
static const char *read_argument(const struct dynamic *dynamic, uint64_t pc, const char *text,
                                 struct operand *operand, enum pwire_type *type)
{
	const char *at = strchr(text, '@');
	char *end = NULL;
	int64_t size = at ? g_ascii_strtoll(text, &end, 10) : 8;
	bool is_real = end && *end == 'f';
	struct bytes symbol;

	if (!operand_parse(at ? at + 1 : text, operand, &symbol) || size < -8 || size > 8 ||
	    !size || (is_real && ABS(size) != sizeof(double)))
		return UNKNOWN_OPERAND;
	operand->size = ABS(size);
	operand->is_signed = size < 0;
	*type = is_real ? PWIRE_TYPE_DOUBLE : size < 0 ? PWIRE_TYPE_SIGNED : PWIRE_TYPE_UNSIGNED;
	if (symbol.at)
		return resolve(dynamic, pc, symbol, operand);
	if (operand->kind == OPERAND_MEMORY && operand->base == ARCH_DWARF_STACK_POINTER &&
	    operand->index == NO_REGISTER)
		operand->kind = OPERAND_STATIC;
	return operand->base == ARCH_DWARF_PC ? UNKNOWN_OPERAND : NULL;
}

/* `given` is what the user said of the arguments, or NULL. */
static const char *read_arguments(const struct dynamic *dynamic, const struct usdt_note *note,
                                  const struct event_type *given, struct usdt_probe *probe,
                                  struct event_type *type)
{
	g_auto(GStrv) texts = g_strsplit(note->arguments, " ", -1);

	for (char **text = texts; *text; text++) {
		size_t i = type->field_count;
		const struct field *field =
			given && i < given->field_count ? &given->fields[i] : NULL;
		enum pwire_type own;

		if (!**text)
			continue;
		if (i == PWIRE_MAX_FIELDS)
			return "it has over " G_STRINGIFY(PWIRE_MAX_FIELDS) " arguments";

		const char *reason =
			read_argument(dynamic, note->address + 1, *text, &probe->operands[i], &own);

		if (reason)
			return reason;
		own = field && field->type ? field->type : own;
		probe->operands[i].is_signed = own == PWIRE_TYPE_SIGNED;
		event_type_add_field(type, own == PWIRE_TYPE_STRING ? PWIRE_TYPE_TEXT : own,
		                     field ? field->name : NULL, field ? field->declared_as : "");
	}
	return NULL;
}

static bool is_writable(const struct image *image, uint64_t semaphore)
{
	const struct segment *segment = image_segment(image, semaphore);

	return segment && segment->flags & PF_W && semaphore + sizeof(uint16_t) <= segment->end;
}

static void select_probe(const struct dynamic *dynamic, struct event_table *events,
                         const struct usdt_note *note, GArray *probes)
{
	g_autofree char *name = g_strconcat(note->provider, ":", note->name, NULL);
	struct usdt_probe probe = { .address = note->address, .semaphore = note->semaphore };
	const struct event_type *given;

	/* A tracepoint that is a USDT probe as well is recorded as a tracepoint. */
	if (is_library_code(dynamic->image, note->address) ||
	    !event_table_names(events, name, &given))
		return;

	AUTO(event_type) type = event_type_new(PWIRE_KIND_USDT, name);

	probe.reason = read_arguments(dynamic, note, given, &probe, type);
	if (note->semaphore && !is_writable(dynamic->image, note->semaphore))
		probe.reason = "its semaphore is not in the module's data";
	if (!probe.reason && !(probe.entry = event_table_offer(events, g_steal_pointer(&type))))
		return;
	probe.name = g_steal_pointer(&name);
	g_array_append_val(probes, probe);
}

static void clear_probe(void *probe)
{
	g_free(((struct usdt_probe *)probe)->name);
}

GArray *usdt_select(const struct dynamic *dynamic, struct event_table *events)
{
	if (!event_table_has_choices(events))
		return NULL;

	g_autoptr(GArray) notes = usdt_notes_read(dynamic->image);
	g_autoptr(GArray) probes = g_array_new(false, false, sizeof(struct usdt_probe));

	g_array_set_clear_func(probes, clear_probe);
	for (guint i = 0; i < notes->len; i++)
		select_probe(dynamic, events, &g_array_index(notes, struct usdt_note, i), probes);
	return probes->len ? g_steal_pointer(&probes) : NULL;
}

guint usdt_first_from(const GArray *probes, uint64_t address)
{
	return count_below(probes->data, probes->len, sizeof(struct usdt_probe), address);
}

static bool moves(const struct site *site, uint64_t address)
{
	return site->method == SITE_PROLOGUE && site->start <= address && address < site->end;
}

/* The nearest site before a probe's own that could reach it, or NULL. */
static const struct site *site_before(const GArray *probes, guint index, uint64_t address)
{
	while (index-- > 0 && usdt_at(probes, index)->address + SITE_MAX_MOVED > address)
		if (usdt_at(probes, index)->site.method != SITE_NONE)
			return &usdt_at(probes, index)->site;
	return NULL;
}

void usdt_find_room(struct code_map *map, GArray *probes, guint index, const struct site *entry)
{
	struct usdt_probe *probe = usdt_at(probes, index);
	const struct site *earlier = site_before(probes, index, probe->address);
	uint64_t floor =
		MAX(entry->method != SITE_NONE ? entry->end : 0, earlier ? earlier->end : 0);

	if (moves(entry, probe->address) || (earlier && moves(earlier, probe->address)))
		return;
	if (!site_find_inside(map, probe->region, probe->address, floor, &probe->site))
		probe->reason = probe->site.reason;
}

bool usdt_has_moved(const GArray *probes, uint64_t address)
{
	if (!probes)
		return false;

	guint next = usdt_first_from(probes, address);
	const struct site *earlier = site_before(probes, next, address);

	for (; next < probes->len && usdt_at(probes, next)->address < address + SITE_MAX_MOVED;
	     next++)
		if (moves(&usdt_at(probes, next)->site, address))
			return true;
	return earlier && moves(earlier, address);
}

static uint32_t write_record(struct builder *builder, const struct usdt_probe *probe)
{
	const struct event_type *type = probe->entry->type;
	struct plan_fixup fixup = { builder_begin_stub(builder), FIXUP_ADDRESS };
	struct usdt_record record;

	memset(&record, 0, sizeof(record));
	record.return_address = builder_offset(builder, probe->address + 1);
	record.id = probe->entry->id;
	record.wants_stack = probe->wants_stack;
	record.count = type->field_count;
	for (size_t i = 0; i < type->field_count; i++) {
		record.types[i] = type->fields[i].type;
		record.has_strings |= type_has_data(record.types[i]);
	}
	g_array_append_val(builder->fixups, fixup);
	g_byte_array_append(builder->stubs, (const uint8_t *)&record, sizeof(record));
	g_byte_array_append(builder->stubs, (const uint8_t *)probe->operands,
	                    record.count * sizeof(*probe->operands));
	if (probe->semaphore)
		builder_add_adjustment(builder, probe->semaphore, ADJUST_SEMAPHORE, probe->address);
	return fixup.at;
}

uint32_t *usdt_write_records(struct builder *builder, const GArray *probes)
{
	uint32_t *offsets = probes ? g_new0(uint32_t, probes->len) : NULL;

	for (guint i = 0; probes && i < probes->len; i++)
		if (!usdt_at(probes, i)->reason)
			offsets[i] = write_record(builder, usdt_at(probes, i));
	return offsets;
}
