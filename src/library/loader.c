/* The loader calls an empty function at each change, for a debugger to put a breakpoint on. */
#include "library/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "library/error.h"
#include "library/functions.h"
#include "library/lock.h"
#include "patch/loader_state.h"
#include "patch/patch.h"

#define NOTICE_NAME "the loader's notice of a new module"

static struct function notice;
static void (*earlier_listener)(void), (*own_listener)(void);

struct hold {
	int (*job)(void *data);
	void *data;
	int result;
};

static int run_job(struct dl_phdr_info *module, size_t size, void *data)
{
	struct hold *hold = data;

	(void)module, (void)size;
	hold->result = hold->job(hold->data);
	return 1;
}

int loader_hold(int (*job)(void *data), void *data)
{
	struct hold hold = { job, data, 0 };

	dl_iterate_phdr(run_job, &hold);
	return hold.result;
}

/* A recorder goes first, so that it finds the sleds as they were built. */
static void on_notice(void)
{
	int saved_errno = errno;

	if (earlier_listener)
		earlier_listener();
	if (first_namespace()->base.r_state == RT_CONSISTENT)
		own_listener();
	errno = saved_errno;
}

/* The loader will call this copy of the library for good, so a plugin that holds it must stay. */
static void stay_loaded(void)
{
	Dl_info own;

	if (dladdr(&notice, &own))
		dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

int loader_listen(void (*listener)(void))
{
	/* A static program has no such function until it calls dlopen(). */
	if (!_r_debug.r_brk)
		return 0;
	if (!__atomic_load_n(&own_listener, __ATOMIC_RELAXED))
		stay_loaded();

	LOCKED();
	uint8_t *site = arch_sled_of((void *)_r_debug.r_brk);

	if (notice.address)
		return 0;
	/* A program must not fail just because it runs under a debugger. */
	if (!patch_is_atomic(site) || !(arch_jump_target(site) || arch_is_padded_return(site))) {
		library_fail(EBUSY,
		             "a debugger has taken " NOTICE_NAME
		             ", so probes by name reach only the modules that are loaded now");
		library_complain();
		return 0;
	}
	earlier_listener = (void (*)(void))arch_jump_target(site);
	__atomic_store_n(&own_listener, listener, __ATOMIC_RELAXED);

	int error = function_divert(&notice, site, (uintptr_t)on_notice, NOTICE_NAME);

	notice.address = error ? NULL : site;
	return error;
}
