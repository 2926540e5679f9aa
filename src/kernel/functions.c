#include "kernel/functions.h"

#include <fnmatch.h>
#include <string.h>

#include "arch/arch.h"
#include "kernel/tracefs.h"
#include "plan/selector.h"

/*
 * The probes run through these. Hooking them recurses without end, or puts the kernel's list of
 * hooked returns out of order, which it does not survive. Our programs' helpers are no use either.
 */
static const char *const probes_own[] = {
	"__rcu_read_*lock",
	"rcu_read_unlock_special",
	"migrate_disable",
	"migrate_enable",
	"preempt_count_[as]*",
	"*[kf]probe*",
	"*kretprobe*",
	"*rethook*",
	"aggr_p*_handler",
	"opt_pre_handler",
	"optimized_callback",
	"*_singlestep",
	"setup_detour_execution",
	"do_int3",
	"__bpf_tramp_e*",
	"__bpf_prog_e*",
	"bpf_get_attach_cookie*",
	"bpf_get_current_task*",
	"bpf_get_smp_processor_id",
	"bpf_task_pt_regs",
	"bpf_this_cpu_ptr",
	"bpf_ktime_get_ns",
	"bpf_probe_read_kernel*",
	"*_from_kernel_nofault*",
};

/* Symbols that start no function, and the kernel's names for code that it has generated. */
static bool is_function(const struct kernel_symbol *symbol)
{
	const char *module = symbol->module->name, *suffix = strchr(symbol->name, '.');

	return strncmp(symbol->name, "__pfx_", strlen("__pfx_")) != 0 &&
	       !(suffix && strstr(suffix, ".cold")) &&
	       (!symbol->module->id ||
	        (!g_str_equal(module, "bpf") && !g_str_has_prefix(module, "__builtin__")));
}

static const char *reason_against(const char *name)
{
	if (strstr(name, ".part."))
		return "the compiler split it off, so its calls are not those of the source";
	for (size_t i = 0; i < G_N_ELEMENTS(probes_own); i++)
		if (fnmatch(probes_own[i], name, 0) == 0)
			return "the kernel's probes call it themselves";
	return NULL;
}

/* Sets the function's name, and returns whether it is selected. */
static bool judge(struct kernel_function *it, struct planner *planner, enum kernel_default fallback)
{
	bool is_excluded = false;

	for (size_t i = 0; i < it->name_count; i++) {
		const char *name = it->names[i].name;
		struct verdict verdict = { 0 };
		bool takes_all = planner_judge(planner, it->names->module, name, &verdict);
		bool is_system_call = g_str_has_prefix(name, ARCH_SYSTEM_CALL_PREFIX);

		if (takes_all && fallback == KERNEL_SYSTEM_CALLS && !verdict.is_wanted &&
		    !verdict.slow_ns)
			verdict.is_included = is_system_call;
		if (verdict.is_included && !it->is_named &&
		    (!it->function.symbol || is_system_call))
			it->function.symbol = name;
		it->function.symbol = verdict.named_as ?: it->function.symbol;
		it->function.is_wanted |= verdict.is_wanted;
		it->function.wants_stack |= verdict.wants_stack;
		it->function.values = verdict.values ?: it->function.values;
		it->function.slow_ns = verdict.slow_ns ?: it->function.slow_ns;
		it->function.globs |= verdict.globs;
		it->is_named |= verdict.named_as != NULL;
		is_excluded |= verdict.is_excluded;
	}
	return it->function.symbol && !is_excluded;
}

/* The kernel looks a name up in one module at a time. */
static guint hash_symbol(const void *symbol)
{
	return g_str_hash(((const struct kernel_symbol *)symbol)->name);
}

static gboolean are_namesakes(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return a->module == b->module && g_str_equal(a->name, b->name);
}

/* A glob that names one function names its namesakes too, so they are all in the list. */
static void mark_namesakes(GArray *functions)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_symbol, are_namesakes);

	for (size_t i = 0; i < functions->len; i++) {
		struct kernel_function *it = kernel_function_at(functions, i);
		struct kernel_function *other = g_hash_table_lookup(seen, it->names);

		if (other)
			other->has_namesake = it->has_namesake = true;
		g_hash_table_insert(seen, (void *)it->names, it);
	}
}

GArray *kernel_functions_select(const struct kernel_symbols *symbols, struct planner *planner,
                                enum kernel_default fallback)
{
	GArray *functions = g_array_new(false, false, sizeof(struct kernel_function));
	const struct kernel_symbol *next = (const struct kernel_symbol *)symbols->list->data;

	for (const struct kernel_symbol *end = next + symbols->list->len; next < end;) {
		const struct kernel_symbol *first = next;

		while (next < end && next->address == first->address)
			next++;

		struct kernel_function it = { .names = first, .name_count = next - first };

		if (!is_function(first) || !judge(&it, planner, fallback))
			continue;
		it.cookie = functions->len;
		it.function.id = it.function.family = 1 + functions->len;
		it.function.module = first->module;
		it.function.address = first->address - kernel_module_start(first->module);
		if (next < end && next->module == first->module)
			it.function.size = next->address - first->address;
		it.reason = reason_against(it.function.symbol);
		g_array_append_val(functions, it);
	}
	mark_namesakes(functions);
	return functions;
}

static const struct kernel_symbol *first_of_module(const struct kernel_symbols *symbols,
                                                   const struct module *module)
{
	const struct kernel_symbol *first = kernel_symbol_at(symbols, kernel_module_start(module));

	while (first > (const struct kernel_symbol *)symbols->list->data &&
	       first[-1].address == first->address)
		first--;
	return first;
}

/*
 * Its lines read "NAME" or "NAME [MODULE]", each module's in order of address. Only that order
 * tells which of several namesakes is meant. Returns a flag for each symbol.
 */
static bool *parse_offered(const struct kernel_symbols *symbols, char *text)
{
	const struct kernel_symbol *all = (const struct kernel_symbol *)symbols->list->data;
	const struct kernel_symbol *end_of_all = all + symbols->list->len, *next = NULL;
	const struct module *current = NULL;
	bool *offered = g_new0(bool, symbols->list->len);

	for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		char *space = memchr(line, ' ', end - line);

		*end = '\0';
		if (space)
			*space = end[-1] = '\0';

		const struct module *module =
			g_hash_table_lookup(symbols->modules, space ? space + 2 : KERNEL_MODULE);

		if (!module || g_str_has_prefix(line, "__ftrace_invalid_address"))
			continue;

		const struct kernel_symbol *found =
			module == current ? next : first_of_module(symbols, module);

		while (found < end_of_all &&
		       (found->module != module || !g_str_equal(found->name, line)))
			found++;
		if (found == end_of_all)
			continue;
		offered[found - all] = true;
		current = module;
		next = found + 1;
	}
	return offered;
}

bool kernel_functions_check(const struct kernel_symbols *symbols, GArray *functions, GError **error)
{
	g_autofree char *text = tracefs_read("available_filter_functions", error);
	g_autofree bool *offered = text ? parse_offered(symbols, text) : NULL;

	for (size_t i = 0; offered && i < functions->len; i++) {
		struct kernel_function *it = kernel_function_at(functions, i);
		size_t first = it->names - (const struct kernel_symbol *)symbols->list->data;

		if (!it->method && !memchr(offered + first, true, it->name_count))
			it->reason = "the kernel was built without a probe site in it";
	}
	return offered;
}
