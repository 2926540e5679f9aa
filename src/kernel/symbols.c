#include "kernel/symbols.h"

#include <string.h>

#include "arch/arch.h"
#include "base/compare.h"
#include "base/error.h"

enum {
	ADDRESS_DIGITS = 16,
	NAME_COLUMN = ADDRESS_DIGITS + 3,
};

struct kernel_module {
	struct module module;
	uint64_t start;
};

uint64_t kernel_module_start(const struct module *module)
{
	return ((const struct kernel_module *)module)->start;
}

static const struct module *module_with(struct kernel_symbols *symbols, const char *name,
                                        uint64_t address)
{
	struct kernel_module *known = g_hash_table_lookup(symbols->modules, name);

	if (!known) {
		known = g_new(struct kernel_module, 1);
		*known = (struct kernel_module){
			{ g_hash_table_size(symbols->modules), name, name, "" },
			address,
		};
		g_hash_table_insert(symbols->modules, (char *)name, known);
	}
	/* Under ftrace, modules come again with start-up code that is gone, and may be overlaid. */
	if (known->module.id + 1 < g_hash_table_size(symbols->modules))
		return NULL;
	known->start = MIN(known->start, address);
	return &known->module;
}

static uint64_t parse_address(const char *digits)
{
	uint64_t address = 0;

	for (int i = 0; i < ADDRESS_DIGITS; i++)
		address = address << 4 | ((digits[i] & 0xf) + 9 * (digits[i] >> 6));
	return address;
}

/* "ADDRESS TYPE NAME", and for a module "\t[MODULE]". The names stay in the line. */
static void take_line(struct kernel_symbols *symbols, char *line, char *end)
{
	char *name = line + NAME_COLUMN, *tab = end[-1] == ']' ? strchr(name, '\t') : NULL;
	char type = g_ascii_tolower(name[-2]);

	if (type != 't' && type != 'w') {
		if ((type == 'd' || type == 'r') && g_str_equal(name, "sys_call_table"))
			symbols->system_call_table = parse_address(line);
		else if (symbols->system_call_table && !symbols->system_call_table_size)
			symbols->system_call_table_size =
				parse_address(line) - symbols->system_call_table;
		if (type == 'd' && g_str_equal(name, ARCH_PAGE_ARRAY))
			symbols->page_array = parse_address(line);
		return;
	}
	if (tab)
		*tab = end[-1] = '\0';

	struct kernel_symbol symbol = { parse_address(line), name, NULL };

	const GArray *list = symbols->list;

	/* The kernel's own come first, and are most. */
	symbol.module = !tab && list->len ? g_array_index(list, struct kernel_symbol, 0).module
	                                  : module_with(symbols, tab ? tab + 2 : KERNEL_MODULE,
	                                                symbol.address);
	if (symbol.module)
		g_array_append_val(symbols->list, symbol);
}

static int by_address(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const struct kernel_symbol *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static bool is_of_module(const struct kernel_symbol *symbol)
{
	return symbol->module->id;
}

struct kernel_symbols *kernel_symbols_read(GError **error)
{
	AUTO(kernel_symbols) symbols = g_new0(struct kernel_symbols, 1);
	GArray *list = symbols->list = g_array_new(false, false, sizeof(struct kernel_symbol));

	symbols->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	if (!g_file_get_contents("/proc/kallsyms", &symbols->text, NULL, NULL)) {
		fail(error, ERROR_FAILED,
		     "cannot read /proc/kallsyms; --kernel needs a kernel with CONFIG_KALLSYMS");
		return NULL;
	}
	for (char *line = symbols->text, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (end - line > NAME_COLUMN)
			take_line(symbols, line, end);
	}

	/* The kernel's own come first, and in order. The sort is stable. */
	struct kernel_symbol *all = (struct kernel_symbol *)list->data;
	size_t own = list->len;

	while (own && is_of_module(&all[own - 1]))
		own--;
	g_qsort_with_data(all + own, list->len - own, sizeof(*all), by_address, NULL);
	if (!own || !all[own - 1].address) {
		fail(error, ERROR_FAILED,
		     "/proc/kallsyms hides the kernel's addresses; --kernel needs CAP_SYSLOG, and "
		     "kernel.kptr_restrict below 2");
		return NULL;
	}
	return g_steal_pointer(&symbols);
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	g_array_unref(symbols->list);
	g_hash_table_unref(symbols->modules);
	g_free(symbols->text);
	g_free(symbols);
}

const struct kernel_symbol *kernel_symbol_at(const struct kernel_symbols *symbols, uint64_t address)
{
	const struct kernel_symbol *all = (const struct kernel_symbol *)symbols->list->data;
	size_t low = 0, high = symbols->list->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &all[low - 1] : NULL;
}

bool kernel_symbols_have(const struct kernel_symbols *symbols, const char *name)
{
	for (size_t i = 0; i < symbols->list->len; i++)
		if (g_str_equal(g_array_index(symbols->list, struct kernel_symbol, i).name, name))
			return true;
	return false;
}
