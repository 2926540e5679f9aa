/*
 * Plans for a damaged ELF file, and checks that the plan is one the runtime can trust.
 * An input is such a file, or else a list of edits to one of the programs built as seeds.
 */
#include "plan/planner.h"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/fd.h"
#include "binary/demangle.h"
#include "plan/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GByteArray *file_for(const uint8_t *data, size_t size)
{
	static const char *const seeds[] = { "plain", "sled", "pg", "stripped", "got" };
	struct bytes edits = bytes_of(data, size);
	char *seed;
	gsize length;

	if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
		return g_byte_array_append(g_byte_array_new(), data, size);

	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *path = g_strconcat(
		self, "-seed-", seeds[take_uint(&edits, 1) % G_N_ELEMENTS(seeds)], NULL);

	if (!g_file_get_contents(path, &seed, &length, NULL))
		g_error("the seeds are not built");
	while (bytes_left(&edits)) {
		size_t at = take_uint(&edits, 2) % length;
		struct bytes text = take_bytes(&edits, 1 << take_uint(&edits, 1) % 4);

		memcpy(seed + at, text.at, MIN(bytes_left(&text), length - at));
	}
	return g_byte_array_new_take((uint8_t *)seed, length);
}

static void check_place(const struct plan *plan, uint32_t place)
{
	if (place & PLACE_IN_STUBS)
		g_assert_cmpuint(place & ~PLACE_IN_STUBS, <, plan->stubs.count);
	else
		g_assert_cmpuint(place, <=, plan->span);
}

/* No patch may write where another expects the file's bytes. */
static void check_patches(const struct plan *plan)
{
	const struct plan_patch *patches = PLAN_ITEMS(plan, struct plan_patch, patches);
	g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 0; i < plan->patches.count; i++) {
		const struct plan_patch *patch = &patches[i];

		g_assert_cmpuint(patch->written_size, <=, patch->expected_size);
		g_assert_cmpuint(patch->at + patch->expected_size, <=, plan->span);
		g_assert_true(i > 0 || !patch->needs_previous);
		for (uint32_t j = 0; j < patch->expected_size; j++)
			g_assert_true(g_hash_table_add(claimed, GUINT_TO_POINTER(patch->at + j)));
	}
}

static void check_plan(struct planner *planner, const struct plan *plan)
{
	const struct plan_origin *origins = PLAN_ITEMS(plan, struct plan_origin, origins);
	const struct plan_caller *callers = PLAN_ITEMS(plan, struct plan_caller, callers);

	check_patches(plan);
	for (uint32_t i = 0; i < plan->fixups.count; i++)
		g_assert_cmpuint(PLAN_ITEMS(plan, struct plan_fixup, fixups)[i].at + 4, <=,
		                 plan->stubs.count);
	for (uint32_t i = 0; i < plan->probes.count; i++) {
		const struct plan_probe *probe = &PLAN_ITEMS(plan, struct plan_probe, probes)[i];

		check_place(plan, probe->body);
		g_assert_nonnull(planner_function(planner, probe->function));
	}
	for (uint32_t i = 1; i < plan->origins.count; i++)
		g_assert_cmpuint(origins[i - 1].stub, <, origins[i].stub);
	for (uint32_t i = 1; i < plan->callers.count; i++)
		g_assert_cmpuint(callers[i - 1].end, <=, callers[i].start);
}

static void ask_about_functions(struct planner *planner, const struct plan *plan)
{
	const struct function *function;
	uint64_t offset;

	for (uint64_t id = 1; (function = planner_function(planner, id)); id++) {
		g_free(demangle(function->symbol, NAME_WITH_PARAMETERS));
		planner_source(function);
	}
	for (uint64_t at = 0; at < MIN(plan->span, 0x4000); at += 61)
		planner_locate(planner, plan->first_location + at, &offset);
	g_strfreev(planner_remarks(planner));
}

static const char *libc_path(void)
{
	Dl_info info;

	g_assert_true(dladdr(gnu_get_libc_version(), &info));
	return info.dli_fname;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GByteArray) file = file_for(data, size);
	AUTO_FD int fd = memfd_create("module", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	const struct selection selection = { .excluded = (char *[]){ "nothing", NULL } };
	AUTO(planner) planner = planner_new(&selection);

	g_assert_cmpint(write(fd, file->data, file->len), ==, file->len);

	const char *libc = libc_path();
	const struct module *loaded[] = { planner_module(planner, path, "/module", NULL),
		                          planner_module(planner, libc, libc, NULL) };

	if (!loaded[0])
		return 0;

	const struct plan *plan = planner_plan(planner, loaded, 2, 0, NULL)->plan;

	check_plan(planner, plan);
	ask_about_functions(planner, plan);
	g_array_unref(planner_list(planner, loaded, 1));
	return 0;
}
