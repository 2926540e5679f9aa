#include "binary/dies.h"

#include <glib.h>

bool unit_next(Dwarf *dwarf, struct unit *unit)
{
	uint8_t type;

	if (!dwarf || dwarf_get_units(dwarf, unit->handle, &unit->handle, NULL, &type, &unit->head,
	                              &unit->contents) != 0)
		return false;
	if (type != DW_UT_skeleton || !unit->contents.addr)
		unit->contents = unit->head;
	return true;
}

static void visit_below(Dwarf_Die *parent, unsigned depth, scope_visitor *visit, void *data)
{
	Dwarf_Die die;

	if (depth == DIE_MAX_NESTING)
		return;
	FOR_EACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			visit(&die, tag == DW_TAG_inlined_subroutine, data);
		visit_below(&die, depth + 1, visit, data);
	}
}

void unit_visit_scopes(struct unit *unit, scope_visitor *visit, void *data)
{
	visit_below(&unit->contents, 0, visit, data);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *die_name(Dwarf_Die *die)
{
	return text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_name) ?: "";
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0 : value;
}

char *unit_path(Dwarf_Die *unit, const char *file)
{
	const char *folder = text_of(unit, DW_AT_comp_dir);

	if (file && (*file == '/' || (folder && *folder == '/')))
		return g_canonicalize_filename(file, *file == '/' ? "/" : folder);
	return g_strdup(file);
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own file. */
char *die_file(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return unit_path(&unit, dwarf_filesrc(files, index, NULL, NULL));
}
