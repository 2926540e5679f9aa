#include "plan/arguments/classes.h"

#include <stdlib.h>

bool die_type(Dwarf_Die *owner, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	if (!dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), type) ||
	    dwarf_peel_type(type, type) != 0)
		return false;
	/* With -fdebug-types-section, this only points to the definition. */
	if (dwarf_attr(type, DW_AT_signature, &attribute))
		dwarf_formref_die(&attribute, type);
	return true;
}

static bool has_member(Dwarf_Die *type, const char *name)
{
	Dwarf_Die member;

	FOR_EACH_CHILD(member, type)
	if (g_str_equal(die_name(&member), name))
		return true;
	return false;
}

/* That of libstdc++, which clang only declares. Other libraries lay theirs out otherwise. */
static bool is_string(Dwarf_Die *type)
{
	if (!g_str_has_prefix(dwarf_diename(type) ?: "", "basic_string<char,"))
		return false;
	if (!dwarf_hasattr(type, DW_AT_declaration))
		return die_number(type, DW_AT_byte_size) == 4 * sizeof(void *) &&
		       has_member(type, "_M_string_length");

	Dwarf_Die *scopes = NULL;
	bool is_known = dwarf_getscopes_die(type, &scopes) > 1 &&
	                g_str_equal(die_name(&scopes[1]), "__cxx11");

	free(scopes);
	return is_known;
}

bool class_add_text(struct shape *shape, Dwarf_Die *type, const char *path, uint64_t offset)
{
	bool is_view = g_str_has_prefix(dwarf_diename(type) ?: "", "basic_string_view<char,");
	bool has_length_first = is_view && has_member(type, "_M_len");

	if (!has_length_first && !(is_view && has_member(type, "__size_")) && !is_string(type))
		return false;
	shape_add_part(shape, (struct part){
				      .path = g_strdup(path),
				      .type = PWIRE_TYPE_TEXT,
				      .first_bit = 8 * (offset + has_length_first * sizeof(size_t)),
				      .bits = 8 * sizeof(void *),
				      .length_offset = offset + !has_length_first * sizeof(void *),
			      });
	return true;
}

/* Whether it is a constructor whose first parameter refers to its own class. */
static bool copies(Dwarf_Die *method, Dwarf_Die *type)
{
	const char *name = dwarf_diename(method) ?: "", *class_name = dwarf_diename(type) ?: "";
	Dwarf_Die parameter, reference, target;

	if (strlen(name) != strcspn(class_name, "<") || !g_str_has_prefix(class_name, name))
		return false;
	FOR_EACH_CHILD(parameter, method)
	if (dwarf_tag(&parameter) == DW_TAG_formal_parameter &&
	    !dwarf_hasattr(&parameter, DW_AT_artificial))
		return die_type(&parameter, &reference) &&
		       dwarf_tag(&reference) != DW_TAG_pointer_type &&
		       die_type(&reference, &target) &&
		       g_strcmp0(dwarf_diename(&target), class_name) == 0;
	return false;
}

static void judge_member(Dwarf_Die *member, Dwarf_Die *type, struct layout *layout)
{
	layout->is_by_reference |= die_number(member, DW_AT_virtuality) != 0;
	if (dwarf_tag(member) != DW_TAG_subprogram || dwarf_hasattr(member, DW_AT_artificial) ||
	    die_number(member, DW_AT_defaulted) == DW_DEFAULTED_in_class ||
	    (*(dwarf_diename(member) ?: "") != '~' && !copies(member, type)))
		return;
	/* It then depends on constructors that are only implied. */
	if (dwarf_hasattr(member, DW_AT_deleted))
		layout->is_unknown = true;
	else
		layout->is_by_reference = true;
}

void class_judge_copying(Dwarf_Die *type, struct layout *layout)
{
	Dwarf_Word convention = die_number(type, DW_AT_calling_convention);
	Dwarf_Die member;

	layout->is_unknown |= dwarf_hasattr(type, DW_AT_declaration);
	layout->is_by_reference |= convention == DW_CC_pass_by_reference || is_string(type);
	if (convention)
		return;
	/* gcc does not say. */
	FOR_EACH_CHILD(member, type)
	judge_member(&member, type, layout);
}
