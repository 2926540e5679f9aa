#include "plan/arguments/signature.h"

static void part_clear(struct part *part)
{
	g_clear_pointer(&part->labels, g_array_unref);
	g_free(part->path);
}

void shape_add_part(struct shape *shape, struct part part)
{
	if (shape->part_count < PWIRE_MAX_FIELDS)
		shape->parts[shape->part_count++] = part;
	else
		part_clear(&part);
}

void shape_add_scalar(struct shape *shape, const char *path, enum pwire_type type, uint64_t offset,
                      uint64_t size)
{
	bool is_real = type == PWIRE_TYPE_FLOAT || type == PWIRE_TYPE_DOUBLE;

	layout_add(&shape->layout,
	           (struct scalar){ offset, size, is_real ? SCALAR_REAL : SCALAR_INTEGER });
	shape_add_part(shape, (struct part){ g_strdup(path), type, NULL, 8 * offset, 8 * size, 0 });
}

void shape_clear(struct shape *shape)
{
	while (shape->part_count)
		part_clear(&shape->parts[--shape->part_count]);
}

/* Where `size` bytes of the value lie, counted as a capture_item counts. */
static bool locate(const struct placement *placement, uint64_t offset, uint64_t size, uint16_t *at)
{
	*at = offset;
	if (placement->is_indirect)
		return placement->count && MAX(offset, placement->pieces->spot) <= UINT16_MAX;
	for (unsigned i = 0; i < placement->count; i++) {
		const struct piece *piece = &placement->pieces[i];
		uint64_t within = offset - piece->offset;

		*at = piece->spot + within;
		if (within < piece->size && size <= piece->size - within)
			return piece->spot <= UINT16_MAX && piece->spot + within <= UINT16_MAX;
	}
	return false;
}

static bool plan_item(const struct part *part, const struct placement *placement,
                      struct capture_item *item)
{
	uint64_t end = part->first_bit % 8 + part->bits;
	uint16_t length_at = 0;

	if (part->bits - 1 >= 64 || end > 64 ||
	    (part->type == PWIRE_TYPE_TEXT &&
	     !locate(placement, part->length_offset, sizeof(size_t), &length_at)))
		return false;
	*item = (struct capture_item){
		.form = part->type == PWIRE_TYPE_TEXT     ? CAPTURE_TEXT
		        : part->type == PWIRE_TYPE_STRING ? CAPTURE_STRING
		        : part->type == PWIRE_TYPE_SIGNED ? CAPTURE_SIGNED
		                                          : CAPTURE_UNSIGNED,
		.first_bit = part->first_bit % 8,
		.bits = part->bits,
		.is_indirect = placement->is_indirect,
		.holder = placement->pieces->spot,
		.operand = length_at,
	};
	return locate(placement, part->first_bit / 8, (end + 7) / 8, &item->at);
}

static void add_field(struct field_list *list, const char *name, const struct part *part,
                      struct capture_item item)
{
	g_autofree char *full_name = g_strconcat(name, part->path, NULL);

	if (list->type->field_count == PWIRE_MAX_FIELDS)
		return;
	/* The members of a parameter pack share a name. */
	for (int copy = 2; event_type_find_field(list->type, full_name) >= 0; copy++) {
		g_free(full_name);
		full_name = g_strdup_printf("%s_%d%s", name, copy, part->path);
	}
	list->items[list->type->field_count] = item;

	struct field *field = event_type_add_field(list->type, part->type, full_name, "");

	for (guint i = 0; part->labels && i < part->labels->len; i++)
		event_type_add_label(list->type, field,
		                     g_array_index(part->labels, struct label, i));
}

void field_list_add(struct field_list *list, const char *name, const struct shape *shape,
                    const struct placement *placement)
{
	struct placement followed = *placement;
	struct capture_item item;

	if (shape->is_reference && placement->is_indirect)
		return;
	followed.is_indirect |= shape->is_reference;
	for (size_t i = 0; i < shape->part_count; i++)
		if (plan_item(&shape->parts[i], &followed, &item))
			add_field(list, name, &shape->parts[i], item);
}

void field_list_add_constant(struct field_list *list, const char *name, const struct shape *shape,
                             uint64_t value)
{
	const struct part *part = shape->parts;

	if (shape->part_count != 1 || *part->path || part->type > PWIRE_TYPE_BOOL ||
	    part->bits - 1 >= 64)
		return;

	unsigned spare = 64 - part->bits;

	value = part->type == PWIRE_TYPE_SIGNED ? (uint64_t)((int64_t)(value << spare) >> spare)
	                                        : value << spare >> spare;
	add_field(list, name, part, (struct capture_item){ CAPTURE_CONSTANT, .operand = value });
}
