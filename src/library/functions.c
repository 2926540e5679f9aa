#include "library/functions.h"
#include "base/compare.h"

#include <dlfcn.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "library/error.h"
#include "library/lock.h"
#include "library/modules.h"
#include "library/probes.h"

static void *functions; /* a tree, by address */

struct name {
	char text[sizeof("the function at 0x") + 2 * sizeof(void *)];
};

static struct name name_of(const void *address)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "the function at %p", address);
	return name;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return COMPARE((uintptr_t)a->address, (uintptr_t)b->address);
}

static struct function *find(void *address)
{
	void **found =
		tfind(&(struct function){ .address = address }, &functions, compare_addresses);

	return found ? *found : NULL;
}

static struct function *add(void *address)
{
	struct function *function = calloc(1, sizeof(*function));

	if (function)
		function->address = address;
	if (function && tsearch(function, &functions, compare_addresses))
		return function;
	free(function);
	return NULL;
}

static bool is_in_module(const void *address)
{
	struct dl_find_object module;

	return _dl_find_object((void *)address, &module) == 0;
}

static enum patch_result make_stub(struct function *function, const uint8_t *sled)
{
	uintptr_t stub;

	for (unsigned i = 0; (stub = arch_harmless_target((uintptr_t)sled, i)); i++) {
		char *page = (char *)(stub & -(uintptr_t)ARCH_PAGE_SIZE);
		size_t size = stub % ARCH_PAGE_SIZE + ARCH_CALLBACK_STUB_SIZE;

		if (mmap(page, size, PROT_READ | PROT_WRITE,
		         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
			continue;
		arch_write_callback_stub((uint8_t *)stub, function);
		if (mprotect(page, size, PROT_READ | PROT_EXEC) != 0) {
			munmap(page, size);
			return PATCH_UNWRITABLE;
		}
		function->stub = (uint8_t *)stub;
		break;
	}
	return PATCH_DONE;
}

/* Under `probewire record` the sled may lead to the runtime's stub, which then follows ours. */
static uintptr_t body_of(const uint8_t *sled)
{
	uintptr_t target = arch_jump_target(sled);

	if (arch_is_sled(sled))
		return (uintptr_t)sled + ARCH_JUMP_SIZE;
	return &pwire_runtime_1 && target && !is_in_module((void *)target) ? target : 0;
}

int function_divert(struct function *function, uint8_t *site, uintptr_t body, const char *name)
{
	int error = function->stub ? 0 : explain_patch(make_stub(function, site), name);
	uint8_t jump[ARCH_JUMP_SIZE];

	if (error)
		return error;
	if (!function->stub)
		return library_fail(ENOMEM, "no address near %s is free for its stub", name);
	function->body = body;
	memcpy(function->original, site, sizeof(function->original));
	arch_write_jump(jump, (uintptr_t)site, (uintptr_t)function->stub);
	error = explain_patch(patch_switch(site, function->original, jump), name);
	patch_sync_threads();
	return error;
}

/* Done in steps, it would let other threads' calls pass the recorder by. */
static bool can_swap_jumps(const uint8_t *sled)
{
	return patch_is_atomic(sled) || __libc_single_threaded;
}

static int switch_on(struct function *function, const char *name)
{
	uint8_t *sled = arch_sled_of(function->address);

	if (function->stub && arch_jump_target(sled) == (uintptr_t)function->stub)
		return 0;
	if (!body_of(sled))
		return library_fail(ENOEXEC,
		                    "%s has no sled; build it with "
		                    "-fpatchable-function-entry=5",
		                    name);
	if (!arch_is_sled(sled) && !can_swap_jumps(sled))
		return library_fail(EBUSY,
		                    "%s is being recorded; probe it before starting threads, or "
		                    "leave it out with --notrace",
		                    name);
	return function_divert(function, sled, body_of(sled), name);
}

/* Its module may be gone. A site that stays on costs time and nothing else. */
static void switch_off_if_idle(const struct function *function)
{
	if (function->entries || function->returns || !is_in_module(function->address))
		return;

	uint8_t *sled = arch_sled_of(function->address), jump[ARCH_JUMP_SIZE];

	arch_write_jump(jump, (uintptr_t)sled, (uintptr_t)function->stub);
	if (arch_is_sled(function->original) || can_swap_jumps(sled))
		patch_switch(sled, jump, function->original);
}

static int add_probes(struct function *function, any_function *on_entry, any_function *on_return,
                      void *data, const char *name)
{
	/* The return first, so that each entry which is seen has its return. */
	int error = on_return ? probes_add(&function->returns, on_return, data, name) : 0;

	if (error || !on_entry)
		return error;
	error = probes_add(&function->entries, on_entry, data, name);
	if (error && on_return)
		probes_remove(&function->returns, on_return, data, name);
	return error;
}

int functions_check_cpu(void)
{
	return arch_can_keep_vectors()
	               ? 0
	               : library_fail(ENOTSUP, "probes on functions need a CPU with XSAVE");
}

int function_add_probes(void *address, struct call_probes probes, const char *name,
                        struct function **probed)
{
	struct function *function = find(address) ?: add(address);

	if (!function)
		return library_fail(ENOMEM, "there is no memory for %s", name);

	int error = switch_on(function, name)
	                    ?: add_probes(function, (any_function *)probes.on_entry,
	                                  (any_function *)probes.on_return, probes.data, name);

	*probed = error ? NULL : function;
	return error;
}

int function_remove_probes(struct function *function, struct call_probes probes, const char *name)
{
	int error = 0;

	if (probes.on_entry)
		error = probes_remove(&function->entries, (any_function *)probes.on_entry,
		                      probes.data, name);
	if (probes.on_return && !error)
		error = probes_remove(&function->returns, (any_function *)probes.on_return,
		                      probes.data, name);
	switch_off_if_idle(function);
	return error;
}

int pwire_probe_function(void *address, pwire_call_probe *on_entry, pwire_call_probe *on_return,
                         void *data)
{
	LOCKED();
	struct name name = name_of(address);
	struct function *function;

	if (!on_entry && !on_return)
		return library_fail(EINVAL, "both probes for %s are NULL", name.text);
	if (!is_in_module(address))
		return library_fail(EFAULT, "%s is in no loaded module", name.text);
	return (find(address) ? 0 : functions_check_cpu())
	               ?: function_add_probes(address,
	                                      (struct call_probes){ on_entry, on_return, data },
	                                      name.text, &function);
}

int pwire_unprobe_function(void *address, pwire_call_probe *on_entry, pwire_call_probe *on_return,
                           void *data)
{
	LOCKED();
	struct function *function = find(address);
	struct name name = name_of(address);

	if (!function || !function->stub)
		return library_fail(ENOENT, "%s has no probes", name.text);
	return function_remove_probes(function, (struct call_probes){ on_entry, on_return, data },
	                              name.text);
}
