#include "plan/arguments/dwarf_types.h"

#include "plan/arguments/classes.h"

enum {
	MAX_VISITS = 4096,
	MAX_DEPTH = 32,
	MAX_SHOWN_SIZE = 64, /* of a struct */
};

struct dissection {
	struct shape *shape;
	unsigned visits;
};

/* A value within the outermost one. */
struct inner {
	const char *path; /* NULL if it is not shown */
	uint64_t offset;
	unsigned depth;
};

static void dissect(struct dissection *dissection, Dwarf_Die type, struct inner inner);

static void add_scalar(struct shape *shape, struct inner inner, enum pwire_type type, uint64_t size)
{
	size_t count = shape->part_count;

	shape_add_scalar(shape, inner.path, type, inner.offset, size);
	if (!inner.path)
		shape->part_count = count;
}

static bool is_signed(Dwarf_Die *type)
{
	Dwarf_Word encoding = die_number(type, DW_AT_encoding);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static void add_real(struct shape *shape, Dwarf_Die *type, struct inner inner, uint64_t size)
{
	if (size == sizeof(float) || size == sizeof(double))
		add_scalar(shape, inner,
		           size == sizeof(float) ? PWIRE_TYPE_FLOAT : PWIRE_TYPE_DOUBLE, size);
	else
		layout_add(&shape->layout,
		           (struct scalar){ inner.offset, size,
		                            strstr(die_name(type), "long double") ? SCALAR_EXTENDED
		                                                                  : SCALAR_REAL });
}

static void add_base(struct shape *shape, Dwarf_Die *type, struct inner inner)
{
	uint64_t size = die_number(type, DW_AT_byte_size);

	switch (die_number(type, DW_AT_encoding)) {
	case DW_ATE_float:
		add_real(shape, type, inner, size);
		break;
	case DW_ATE_complex_float:
		add_real(shape, type, (struct inner){ .offset = inner.offset }, size / 2);
		add_real(shape, type, (struct inner){ .offset = inner.offset + size / 2 },
		         size / 2);
		break;
	case DW_ATE_boolean:
		add_scalar(shape, inner, PWIRE_TYPE_BOOL, size);
		break;
	case DW_ATE_signed:
	case DW_ATE_signed_char:
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		add_scalar(shape, inner, is_signed(type) ? PWIRE_TYPE_SIGNED : PWIRE_TYPE_UNSIGNED,
		           size);
		break;
	default:
		shape->layout.is_unknown = true;
	}
}

static void add_enum(struct shape *shape, Dwarf_Die *type, struct inner inner)
{
	size_t index = shape->part_count;
	uint64_t size = die_number(type, DW_AT_byte_size);
	Dwarf_Die base, item;
	bool has_sign = die_type(type, &base) ? is_signed(&base) : is_signed(type);

	shape->layout.is_unknown |= size == 0;
	add_scalar(shape, inner, has_sign ? PWIRE_TYPE_SIGNED : PWIRE_TYPE_UNSIGNED, size);
	if (shape->part_count == index)
		return;

	GArray *labels = shape->parts[index].labels =
		g_array_new(false, false, sizeof(struct label));

	FOR_EACH_CHILD(item, type)
	{
		struct label label = { die_number(&item, DW_AT_const_value), die_name(&item) };

		if (dwarf_tag(&item) == DW_TAG_enumerator && labels->len < MAX_LABELS)
			g_array_append_val(labels, label);
	}
}

static void add_pointer(struct shape *shape, Dwarf_Die *type, struct inner inner)
{
	Dwarf_Die target;
	bool has_target = die_type(type, &target);
	bool is_pointer = dwarf_tag(type) == DW_TAG_pointer_type;

	if (has_target && !is_pointer && inner.depth == 0 &&
	    class_add_text(shape, &target, "", 0)) {
		shape->is_reference = true;
		inner.path = NULL;
	}

	bool is_string = has_target && is_pointer && g_str_equal(die_name(&target), "char");

	add_scalar(shape, inner, is_string ? PWIRE_TYPE_STRING : PWIRE_TYPE_POINTER,
	           sizeof(void *));
}

static void add_array(struct dissection *dissection, Dwarf_Die *type, struct inner inner)
{
	Dwarf_Word size = 0, step = 0;
	Dwarf_Die element;

	if (dwarf_hasattr(type, DW_AT_GNU_vector) || !die_type(type, &element) ||
	    dwarf_aggregate_size(&element, &step) != 0) {
		dissection->shape->layout.is_unknown = true;
		return;
	}
	/* A flexible member has no size, and adds nothing. */
	if (dwarf_aggregate_size(type, &size) != 0 || step == 0)
		return;
	for (uint64_t at = 0; at < MIN(size, MAX_SHOWN_SIZE); at += step) {
		g_autofree char *path =
			inner.path && step > 1
				? g_strdup_printf("%s.%" G_GUINT64_FORMAT, inner.path, at / step)
				: NULL;

		dissect(dissection, element,
		        (struct inner){ path, inner.offset + at, inner.depth + 1 });
	}
}

/* It is taken apart as a whole number at offset 0, and then put in its place. */
static void add_bit_field(struct shape *shape, Dwarf_Die *member, Dwarf_Die type,
                          struct inner inner)
{
	AUTO_SHAPE whole = { 0 };
	uint64_t bits = die_number(member, DW_AT_bit_size);
	uint64_t first = 8 * inner.offset + die_number(member, DW_AT_data_bit_offset);

	/* The older form counts from the most significant bit. */
	if (dwarf_hasattr(member, DW_AT_bit_offset))
		first += 8 * die_number(member, DW_AT_byte_size) - bits -
		         die_number(member, DW_AT_bit_offset);
	layout_add(&shape->layout, (struct scalar){ first / 8, 1, SCALAR_INTEGER });
	layout_add(&shape->layout, (struct scalar){ (first + bits - 1) / 8, 1, SCALAR_INTEGER });
	if (dwarf_tag(&type) == DW_TAG_base_type)
		add_base(&whole, &type, (struct inner){ .path = inner.path });
	else if (dwarf_tag(&type) == DW_TAG_enumeration_type)
		add_enum(&whole, &type, (struct inner){ .path = inner.path });
	if (whole.part_count) {
		struct part part = whole.parts[--whole.part_count];

		part.first_bit = first;
		part.bits = bits;
		shape_add_part(shape, part);
	}
}

static void add_member(struct dissection *dissection, Dwarf_Die *member, struct inner outer)
{
	struct layout *layout = &dissection->shape->layout;
	const char *name = die_name(member);
	g_autofree char *path =
		outer.path ? g_strconcat(outer.path, *name ? "." : "", name, NULL) : NULL;
	struct inner inner = { path, outer.offset + die_number(member, DW_AT_data_member_location),
		               outer.depth + 1 };
	Dwarf_Die type;

	layout->alignment = MAX(layout->alignment, die_number(member, DW_AT_alignment));
	if (!die_type(member, &type))
		layout->is_unknown = true;
	else if (dwarf_hasattr(member, DW_AT_bit_size))
		add_bit_field(dissection->shape, member, type, inner);
	else
		dissect(dissection, type, inner);
}

static void add_struct(struct dissection *dissection, Dwarf_Die *type, struct inner inner)
{
	struct shape *shape = dissection->shape;
	Dwarf_Die member;

	if (inner.path && class_add_text(shape, type, inner.path, inner.offset))
		inner.path = NULL;
	class_judge_copying(type, &shape->layout);
	if (dwarf_tag(type) == DW_TAG_union_type || shape->layout.is_by_reference ||
	    die_number(type, DW_AT_byte_size) > MAX_SHOWN_SIZE)
		inner.path = NULL;
	shape->layout.alignment = MAX(shape->layout.alignment, die_number(type, DW_AT_alignment));
	FOR_EACH_CHILD(member, type)
	{
		int tag = dwarf_tag(&member);

		if (shape->layout.is_by_reference)
			break;
		if (tag == DW_TAG_inheritance ||
		    (tag == DW_TAG_member && !dwarf_hasattr(&member, DW_AT_declaration)))
			add_member(dissection, &member, inner);
	}
}

static void dissect(struct dissection *dissection, Dwarf_Die type, struct inner inner)
{
	struct shape *shape = dissection->shape;
	bool is_too_much = ++dissection->visits > MAX_VISITS || inner.depth > MAX_DEPTH;

	switch (is_too_much ? 0 : dwarf_tag(&type)) {
	case DW_TAG_base_type:
		add_base(shape, &type, inner);
		break;
	case DW_TAG_enumeration_type:
		add_enum(shape, &type, inner);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		add_pointer(shape, &type, inner);
		break;
	case DW_TAG_array_type:
		add_array(dissection, &type, inner);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		add_struct(dissection, &type, inner);
		break;
	default:
		shape->layout.is_unknown = true;
	}
}

void shape_of_owner(Dwarf_Die *owner, struct shape *shape)
{
	struct layout *layout = &shape->layout;
	Dwarf_Die type;

	if (!die_type(owner, &type))
		return;
	dissect(&(struct dissection){ .shape = shape }, type, (struct inner){ .path = "" });
	if (dwarf_aggregate_size(&type, &layout->size) != 0 || layout->size > UINT32_MAX)
		layout->is_unknown = true;
	layout->is_unknown &= !layout->is_by_reference;
	/* The members that were met before that became clear are not the whole of it. */
	if (layout->is_by_reference && shape->part_count && *shape->parts->path)
		shape_clear(shape);
}
