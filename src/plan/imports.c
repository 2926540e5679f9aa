#include "plan/imports.h"

#include <stdlib.h>

#include "arch/arch.h"
#include "base/compare.h"
#include "plan/special.h"

struct reader {
	const struct dynamic *dynamic;
	struct imports *imports;
};

static void add_import(const struct relocation *relocation, void *data)
{
	struct reader *reader = data;
	bool is_plt_slot = relocation->type == ARCH_RELOCATION_PLT_SLOT;
	struct dynamic_symbol symbol;

	if ((!is_plt_slot && relocation->type != ARCH_RELOCATION_GOT_SLOT) ||
	    !dynamic_symbol_at(reader->dynamic, relocation->symbol, &symbol) || !*symbol.name ||
	    symbol.type == STT_OBJECT || is_profiler_support(symbol.name))
		return;

	struct import import = { relocation->at, symbol.name, is_plt_slot,
		                 is_profiler(symbol.name) };

	reader->imports->has_profiler |= import.is_profiler;
	g_array_append_val(reader->imports->list, import);
}

struct imports *imports_read(const struct dynamic *dynamic)
{
	struct imports *imports = g_new0(struct imports, 1);

	imports->list = g_array_new(FALSE, FALSE, sizeof(struct import));
	dynamic_visit_relocations(dynamic, add_import, &(struct reader){ dynamic, imports });
	g_array_sort(imports->list, compare_leading_u64);
	return imports;
}

void imports_free(struct imports *imports)
{
	g_array_unref(imports->list);
	g_free(imports);
}

uint32_t imports_find(const struct imports *imports, uint64_t slot)
{
	if (imports->list->len == 0)
		return NO_IMPORT;

	const struct import *found = bsearch(&slot, imports->list->data, imports->list->len,
	                                     sizeof(*found), compare_leading_u64);

	return found ? found - import_at(imports, 0) : NO_IMPORT;
}
