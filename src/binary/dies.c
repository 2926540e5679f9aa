#include "binary/dies.h"

#include <elfutils/libdwelf.h>

#include "binary/debug_file.h"

struct debug_info debug_info_open(const struct image *image)
{
	struct debug_info info = { .dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) };
	const char *name;
	const void *id;
	ssize_t id_size = info.dwarf ? dwelf_dwarf_gnu_debugaltlink(info.dwarf, &name, &id) : 0;

	if (id_size <= 0)
		return info;
	/* libdw does not know where an image came from, so it cannot look beside it. */
	info.shared_file = debug_file_find_shared(image, name, bytes_of(id, id_size));

	Dwarf *shared = info.shared_file
	                        ? dwarf_begin_elf(info.shared_file->elf, DWARF_C_READ, NULL)
	                        : NULL;

	if (shared)
		dwarf_setalt(info.dwarf, shared);
	else
		debug_info_close(&info);
	info.shared = shared;
	return info;
}

void debug_info_close(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	image_free(info->shared_file);
	*info = (struct debug_info){ 0 };
}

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

static void visit_below(Dwarf_Die *parent, unsigned depth, bool wants_inlined,
                        const struct scope_visitor *visitor, void *data)
{
	Dwarf_Die die;

	if (depth == DIE_MAX_NESTING)
		return;
	FOR_EACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && wants_inlined)
			visitor->inlined(&die, data);
		visit_below(&die, depth + 1,
		            tag == DW_TAG_subprogram ? visitor->function(&die, data)
		                                     : wants_inlined,
		            visitor, data);
	}
}

void unit_visit_scopes(struct unit *unit, const struct scope_visitor *visitor, void *data)
{
	visit_below(&unit->contents, 0, false, visitor, data);
}

/* The first range holds the entry, and any other a cold part. Linkers write 0 or 1 for none. */
Dwarf_Addr die_entry(Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	return dwarf_ranges(function, 0, &base, &start, &end) > 0 && start > 1 ? start : 0;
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
