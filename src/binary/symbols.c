#include "binary/symbols.h"

#include <string.h>

#include "base/compare.h"
#include "binary/debug_file.h"
#include "binary/dynamic.h"

static void add(struct symbols *symbols, const struct image *image, struct symbol symbol,
                unsigned type)
{
	const struct segment *segment = image_segment(image, symbol.address);
	const char *version = strchr(symbol.name, '@');

	if (!segment || !(segment->flags & PF_X) || !*symbol.name || type == STT_SECTION ||
	    type == STT_TLS)
		return;
	if (version)
		symbol.name = g_string_chunk_insert_len(symbols->names, symbol.name,
		                                        version - symbol.name);
	symbol.is_function = type == STT_FUNC;
	symbol.is_label = type == STT_NOTYPE;
	g_array_append_val(symbols->list, symbol);
}

/* Returns whether `source`, which describes `image`, has a symbol table. */
static bool add_table(struct symbols *symbols, const struct image *image,
                      const struct image *source)
{
	if (!source)
		return false;

	Elf_Scn *section = image_section(source, ".symtab");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym raw;
	uint32_t file = 0;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return false;
	for (int i = 0; gelf_getsym(data, i, &raw); i++) {
		struct symbol symbol = {
			.name = elf_strptr(source->elf, header.sh_link, raw.st_name) ?: "",
			.address = raw.st_value,
			.size = raw.st_size,
		};

		/* Hidden globals are made local by the linker, and follow a file with no name. */
		if (GELF_ST_TYPE(raw.st_info) == STT_FILE)
			file = *symbol.name ? i : 0;
		if (GELF_ST_BIND(raw.st_info) == STB_LOCAL &&
		    GELF_ST_VISIBILITY(raw.st_other) == STV_DEFAULT)
			symbol.file = file;
		if (raw.st_shndx != SHN_UNDEF && raw.st_shndx != SHN_ABS)
			add(symbols, image, symbol, GELF_ST_TYPE(raw.st_info));
	}
	return true;
}

static void add_exports(struct symbols *symbols, const struct image *image)
{
	struct dynamic dynamic = dynamic_of(image);
	uint32_t count = dynamic_symbol_count(&dynamic);
	struct dynamic_symbol raw;

	for (uint32_t i = 0; i < count && dynamic_symbol_at(&dynamic, i, &raw); i++) {
		struct symbol symbol = { .name = raw.name,
			                 .address = raw.address,
			                 .size = raw.size,
			                 .is_exported = true };

		if (raw.is_defined)
			add(symbols, image, symbol, raw.type);
	}
}

/* People know malloc, not __libc_malloc, and free rather than cfree. */
static int compare_aliases(const char *a, const char *b)
{
	int by_underscores = COMPARE(strspn(a, "_"), strspn(b, "_"));

	return by_underscores ?: COMPARE(strlen(a), strlen(b)) ?: strcmp(a, b);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->is_function != b->is_function)
		return b->is_function - a->is_function;
	if (a->is_exported != b->is_exported)
		return b->is_exported - a->is_exported;
	return compare_aliases(a->name, b->name);
}

struct symbols *symbols_read(const struct image *image)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->list = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->names = g_string_chunk_new(4096);
	if (!image_section(image, ".symtab") || !image_section(image, ".debug_info"))
		symbols->debug = debug_file_find(image);
	if (!add_table(symbols, image, symbols->debug) && !add_table(symbols, image, image)) {
		symbols->packed = debug_file_unpack(image);
		add_table(symbols, image, symbols->packed);
	}
	add_exports(symbols, image);
	g_array_sort(symbols->list, compare_symbols);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	g_array_unref(symbols->list);
	g_string_chunk_free(symbols->names);
	image_free(symbols->debug);
	image_free(symbols->packed);
	g_free(symbols);
}

const struct symbol *symbols_function_before(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *list = (const struct symbol *)symbols->list->data, *found = NULL;
	size_t low = count_below(list, symbols->list->len, sizeof(*list), address + 1);

	while (low-- > 0 && (!found || list[low].address == found->address))
		if (list[low].is_function)
			found = &list[low];
	return found;
}

const char *exported_name_at(const struct image *image, uint64_t address)
{
	struct dynamic dynamic = dynamic_of(image);
	uint32_t count = dynamic_symbol_count(&dynamic);
	struct dynamic_symbol symbol;
	const char *best = NULL;

	for (uint32_t i = 0; (i = dynamic_next_at(&dynamic, address, i, count));)
		if (dynamic_symbol_at(&dynamic, i, &symbol) && symbol.type == STT_FUNC &&
		    *symbol.name && (!best || compare_aliases(symbol.name, best) < 0))
			best = symbol.name;
	return best;
}
