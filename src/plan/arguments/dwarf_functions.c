/*
 * gcc keeps to the calling convention except in clones, which it renames. LLVM changes local
 * functions under their own names, and its callers pass nothing for a parameter that is not used.
 * Where the convention may not hold, a parameter is only where its location at the entry says.
 */
#include "plan/arguments/dwarf_functions.h"

#include "plan/arguments/classes.h"
#include "plan/arguments/dwarf_types.h"

enum {
	MAX_PARAMETERS = 64
};

struct described_functions {
	struct debug_info info;
	GHashTable *by_address; /* to a Dwarf_Die */
};

static bool index_function(Dwarf_Die *die, void *by_address)
{
	Dwarf_Addr start = die_entry(die);
	void *first;

	if (!start)
		return false;
	/* The linker may have folded several into one, which is then none of them. */
	if (!g_hash_table_lookup_extended(by_address, GSIZE_TO_POINTER(start), NULL, &first))
		g_hash_table_insert(by_address, GSIZE_TO_POINTER(start),
		                    g_memdup2(die, sizeof(*die)));
	else if (first && !g_str_equal(die_name(first), die_name(die)))
		g_hash_table_insert(by_address, GSIZE_TO_POINTER(start), NULL);
	return false;
}

struct described_functions *described_functions_read(const struct image *image)
{
	static const struct scope_visitor visitor = { .function = index_function };
	struct described_functions *functions = g_new(struct described_functions, 1);
	struct unit unit = { 0 };

	functions->info = debug_info_open(image);
	functions->by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	while (unit_next(functions->info.dwarf, &unit))
		unit_visit_scopes(&unit, &visitor, functions->by_address);
	return functions;
}

void described_functions_free(struct described_functions *functions)
{
	g_hash_table_unref(functions->by_address);
	debug_info_close(&functions->info);
	g_free(functions);
}

struct reading {
	Dwarf_Die *function;
	struct entrance entrance;
	bool is_gcc, is_unprototyped;
	bool may_lack_types; /* -g1 describes each function as if it took and returned nothing */
	bool keeps_convention;
	bool needs_lists;   /* a location for the whole function may hold only after the prologue */
	bool passes_unused; /* callers pass every argument */
	bool has_true_constants; /* they are what was passed, not what was then assigned */
	struct passing passing;
	unsigned count;
	struct field_list *arguments;
};

struct location {
	Dwarf_Op *ops;
	size_t count;
	bool is_listed; /* for the entry, rather than for the function as a whole */
};

/* The first in a list, even if its range is empty: later ones follow assignments. */
static struct location location_at(Dwarf_Die *parameter, struct entrance entrance)
{
	struct location location = { 0 };
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;

	if (!dwarf_attr(parameter, DW_AT_location, &attribute) ||
	    dwarf_getlocations(&attribute, 0, &base, &start, &end, &location.ops,
	                       &location.count) <= 0)
		return (struct location){ 0 };
	location.is_listed = end != (Dwarf_Addr)-1;
	if (location.is_listed && (start < entrance.start || start > entrance.body))
		return (struct location){ 0 };
	return location;
}

static bool is_register(const Dwarf_Op *op, uint64_t *spot)
{
	return op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31 &&
	       spot_of_register(op->atom - DW_OP_reg0, spot);
}

static bool is_based_on_register(const Dwarf_Op *op, uint64_t *spot)
{
	return op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 &&
	       spot_of_register(op->atom - DW_OP_breg0, spot);
}

static struct placement placement_of(const struct reading *reading, struct location location,
                                     uint64_t size)
{
	const Dwarf_Op *ops = location.ops;
	struct placement placement = { 0 };
	uint64_t offset = 0, spot;

	if (location.count == 1 && is_register(ops, &spot))
		return (struct placement){ false, 1, { { 0, sizeof(uint64_t), spot } } };
	if (location.count == 1 && is_based_on_register(ops, &spot) && ops->number == 0)
		return (struct placement){ true, 1, { { 0, sizeof(uint64_t), spot } } };
	/* gcc's frame base is the canonical frame address. */
	if (location.count == 1 && ops->atom == DW_OP_fbreg && reading->is_gcc &&
	    (int64_t)ops->number >= 0)
		return (struct placement){ false, 1, { { 0, size, spot_on_stack(ops->number) } } };
	for (size_t i = 0; i < location.count && placement.count < MAX_PIECES; i++) {
		if (ops[i].atom == DW_OP_bit_piece)
			break;
		if (ops[i].atom != DW_OP_piece)
			continue;
		if (i > 0 && (i == 1 || ops[i - 2].atom == DW_OP_piece) &&
		    is_register(&ops[i - 1], &spot))
			placement.pieces[placement.count++] =
				(struct piece){ offset, MIN(ops[i].number, sizeof(uint64_t)),
				                spot };
		offset += ops[i].number;
	}
	return placement;
}

static bool mentions(struct location location, uint64_t wanted)
{
	uint64_t spot;

	for (const Dwarf_Op *op = location.ops; op < location.ops + location.count; op++)
		if ((is_register(op, &spot) || is_based_on_register(op, &spot)) && spot == wanted)
			return true;
	return false;
}

/* The pieces that the callee is seen to expect. Callers may leave out half of a struct, too. */
static struct placement confirmed(struct location location, const struct placement *usual)
{
	struct placement placement = { .is_indirect = usual->is_indirect };

	for (unsigned i = 0; i < usual->count && location.count; i++)
		if (spot_is_on_stack(usual->pieces[i].spot) ||
		    mentions(location, usual->pieces[i].spot))
			placement.pieces[placement.count++] = usual->pieces[i];
	return placement;
}

/* As under an attribute of which gcc says nothing: another convention, or an alignment. */
static bool contradicts(struct location location, const struct placement *usual)
{
	uint64_t spot;

	if (location.count != 1 || usual->count != 1)
		return false;
	if (location.ops->atom == DW_OP_fbreg)
		return (int64_t)location.ops->number >= 0 &&
		       spot_on_stack(location.ops->number) != usual->pieces->spot;
	return !spot_is_on_stack(usual->pieces->spot) && is_register(location.ops, &spot) &&
	       spot != usual->pieces->spot;
}

/* After `a = b` at the very start, LLVM and link-time gcc place both where b arrives. */
static bool is_shared(const struct reading *reading, uint64_t spot)
{
	unsigned holders = 0;
	Dwarf_Die other;

	FOR_EACH_CHILD(other, reading->function)
	{
		if (dwarf_tag(&other) != DW_TAG_formal_parameter)
			continue;

		struct placement theirs =
			placement_of(reading, location_at(&other, reading->entrance), 0);

		for (unsigned i = 0; i < theirs.count; i++)
			holders += theirs.pieces[i].spot == spot;
	}
	return holders > 1;
}

static struct placement place(struct reading *reading, struct location location,
                              const struct layout *layout)
{
	static const struct placement nowhere;
	struct placement usual = pass_argument(&reading->passing, layout);

	if (reading->keeps_convention && reading->is_gcc && contradicts(location, &usual)) {
		reading->keeps_convention = false;
		reading->needs_lists = true;
	}
	if (reading->keeps_convention && usual.count)
		return reading->passes_unused ? usual : confirmed(location, &usual);
	if (reading->needs_lists && !location.is_listed)
		return nowhere;

	struct placement described = placement_of(reading, location, layout->size);

	for (unsigned i = 0; i < described.count; i++)
		if (is_shared(reading, described.pieces[i].spot))
			return nowhere;
	return described;
}

static void read_parameter(struct reading *reading, Dwarf_Die *parameter)
{
	g_autofree char *numbered = g_strdup_printf("arg%u", reading->count++);
	const char *name = *die_name(parameter) ? die_name(parameter) : numbered;
	struct location location = location_at(parameter, reading->entrance);
	AUTO_SHAPE shape = { 0 };
	Dwarf_Attribute constant;
	Dwarf_Word value;

	shape_of_owner(parameter, &shape);
	shape.layout.is_unknown |= shape.layout.size == 0 && !shape.layout.is_by_reference;

	struct placement placement = place(reading, location, &shape.layout);

	/* In an old-style definition it arrives as a double. */
	if (reading->is_unprototyped && shape.part_count == 1 && !*shape.parts->path &&
	    shape.parts->type == PWIRE_TYPE_FLOAT)
		return;
	if (placement.count)
		field_list_add(reading->arguments, name, &shape, &placement);
	else if (reading->has_true_constants &&
	         dwarf_attr(parameter, DW_AT_const_value, &constant) &&
	         dwarf_formudata(&constant, &value) == 0)
		field_list_add_constant(reading->arguments, name, &shape, value);
}

static void read_parameters(struct reading *reading, Dwarf_Die *parent, bool is_pack)
{
	Dwarf_Die child;

	FOR_EACH_CHILD(child, parent)
	{
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && reading->count < MAX_PARAMETERS)
			read_parameter(reading, &child);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !is_pack)
			read_parameters(reading, &child, true);
	}
}

static bool is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* LLVM gives every optimised function one of these. */
static bool is_optimised(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

/* Location views keep a value that no instruction sees. At link time gcc loses it all the same. */
static bool keeps_first_values(const char *producer)
{
	return !g_str_has_prefix(producer, "GNU GIMPLE") && !strstr(producer, " -gstrict-dwarf") &&
	       !strstr(producer, " -gno-variable-location-views");
}

static struct reading start_reading(Dwarf_Die *function, enum linkage linkage)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit = { 0 };

	dwarf_diecu(function, &unit, NULL, NULL);

	const char *producer =
		dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_producer, &attribute)) ?: "";
	bool is_gcc = g_str_has_prefix(producer, "GNU ");
	bool is_untouched = is_gcc || !is_optimised(function);
	int language = dwarf_srclang(&unit);

	return (struct reading){
		.function = function,
		.is_gcc = is_gcc,
		.may_lack_types = strstr(producer, " -g1"),
		.is_unprototyped =
			is_c(language) && !dwarf_hasattr_integrate(function, DW_AT_prototyped),
		.keeps_convention =
			(is_c(language) || is_cxx(language)) &&
			die_number(function, DW_AT_calling_convention) <= DW_CC_normal &&
			linkage <= (is_untouched ? LINKAGE_LOCAL : LINKAGE_GLOBAL),
		.passes_unused = is_untouched,
		.has_true_constants = is_gcc && keeps_first_values(producer),
	};
}

bool signature_from_dwarf(struct described_functions *functions, struct entrance entrance,
                          enum linkage linkage, struct signature *signature)
{
	Dwarf_Die *function =
		g_hash_table_lookup(functions->by_address, GSIZE_TO_POINTER(entrance.start));
	AUTO_SHAPE shape = { 0 };

	if (!function)
		return false;

	struct reading reading = start_reading(function, linkage);

	reading.entrance = entrance;
	reading.arguments = &signature->arguments;
	shape_of_owner(function, &shape);

	struct placement result = pass_result(&reading.passing, &shape.layout);

	read_parameters(&reading, function, false);
	if (reading.keeps_convention)
		field_list_add(&signature->result, RESULT_NAME, &shape, &result);
	return !reading.may_lack_types || reading.count || shape.layout.size;
}
