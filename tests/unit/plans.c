/* Plans for the libraries that this program has loaded. */
#include <dlfcn.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "plan/planner.h"
#include "runner.h"

enum {
	PROGRAM,
	LIBC,
	LOADER,
	MODULE_COUNT
};

struct process {
	struct planner *planner;
	const struct module *modules[MODULE_COUNT];
};

static Dl_info libc_symbol(const char *name)
{
	Dl_info info;

	ck_assert(dladdr(dlsym(dlopen("libc.so.6", RTLD_LAZY), name), &info));
	return info;
}

static struct process process_with(struct selection selection)
{
	const char *paths[] = { "/proc/self/exe", libc_symbol("qsort").dli_fname,
		                ARCH_LOADER_PATH };
	struct process process = { .planner = planner_new(&selection) };

	for (int i = 0; i < MODULE_COUNT; i++) {
		process.modules[i] = planner_module(process.planner, paths[i], paths[i], NULL);
		ck_assert_ptr_nonnull(process.modules[i]);
	}
	return process;
}

static const struct module_plan *plan_of(const struct process *process, size_t index)
{
	return planner_plan(process->planner, process->modules, MODULE_COUNT, index, NULL);
}

static uint32_t hooks_in(const struct plan *plan)
{
	uint32_t hooks = 0;

	for (uint32_t i = 0; i < plan->hooks.count; i++)
		hooks |= 1U << PLAN_ITEMS(plan, struct plan_hook, hooks)[i].entry;
	return hooks;
}

static const struct selection selections[] = {
	{ 0 },
	{ .functions = (char *[]){ "qsort", NULL } },
	{ .libraries = (char *[]){ "*", NULL } },
};

START_TEST(every_hook_is_planned_whatever_is_selected)
{
	struct selection selection = selections[_i];

	selection.hears_deaths = true;

	struct process process = process_with(selection);
	uint32_t all = (1U << ENTRY_COUNT) - (1U << ENTRY_FIRST_HOOK);

	ck_assert_uint_eq(hooks_in(plan_of(&process, LOADER)->plan), 1U << HOOK_LOADER_EVENT);
	ck_assert_uint_eq(hooks_in(plan_of(&process, LIBC)->plan),
	                  all & ~(1U << HOOK_LOADER_EVENT));
	ck_assert_uint_eq(plan_of(&process, LOADER)->plan->probes.count, 0);
	planner_free(process.planner);
}
END_TEST

START_TEST(an_untraced_libc_only_guards_the_loaders_interface)
{
	struct process process = process_with(selections[0]);
	const struct plan *plan = plan_of(&process, LIBC)->plan;

	ck_assert_uint_eq(plan->probes.count, 4);
	for (uint32_t i = 0; i < plan->probes.count; i++) {
		const struct plan_probe *probe = &PLAN_ITEMS(plan, struct plan_probe, probes)[i];

		ck_assert_uint_eq(probe->kind, PROBE_GUARD);
		ck_assert(g_str_has_prefix(
			planner_function(process.planner, probe->function)->symbol, "dl"));
	}
	planner_free(process.planner);
}
END_TEST

START_TEST(a_plan_is_made_once_for_each_way_that_imports_resolve)
{
	struct process process = process_with(selections[0]);
	const struct module_plan *first = plan_of(&process, PROGRAM);

	ck_assert_ptr_eq(plan_of(&process, PROGRAM), first);
	process.modules[LOADER] = NULL;
	ck_assert_ptr_eq(plan_of(&process, PROGRAM), first);
	process.modules[LIBC] = NULL;
	ck_assert_uint_lt(plan_of(&process, PROGRAM)->traced, first->traced);
	planner_free(process.planner);
}
END_TEST

START_TEST(a_location_leads_to_its_function)
{
	struct process process = process_with(selections[_i]);
	const struct plan *plan = plan_of(&process, LIBC)->plan;
	Dl_info info = libc_symbol("getenv");
	uint64_t start = plan->first_location + ((char *)info.dli_saddr - (char *)info.dli_fbase);
	uint64_t offset = 0;
	const struct function *function = planner_locate(process.planner, start + 9, &offset);

	ck_assert_str_eq(function->symbol, "getenv");
	ck_assert_str_eq(function->module->name, "libc.so.6");
	ck_assert_uint_eq(offset, 9);
	ck_assert_ptr_eq(planner_function(process.planner, function->id), function);
	ck_assert_ptr_eq(planner_locate(process.planner, start + function->size, &offset),
	                 function);
	ck_assert_ptr_null(planner_locate(process.planner, 0, &offset));
	ck_assert_ptr_null(planner_locate(process.planner, UINT64_MAX, &offset));
	ck_assert_ptr_null(planner_function(process.planner, 0));
	planner_free(process.planner);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_hook_is_planned_whatever_is_selected, 0,
	                    G_N_ELEMENTS(selections));
	tcase_add_test(tests, an_untraced_libc_only_guards_the_loaders_interface);
	tcase_add_test(tests, a_plan_is_made_once_for_each_way_that_imports_resolve);
	tcase_add_loop_test(tests, a_location_leads_to_its_function, 0, G_N_ELEMENTS(selections));
}
