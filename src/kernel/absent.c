/* absent.c: stands in for all that needs libbpf, in a build without it. No object ever opens. */
#include "base/error.h"
#include "kernel/images.h"
#include "kernel/object.h"

#define NEVER_CALLED(name)                                                                         \
	void absent_##name(void) __asm__(#name) __attribute__((alias("never_called")))
#define NO_IMAGE(name)                                                                             \
	const char name##_bpf[] = "";                                                              \
	const size_t name##_bpf_size

bool kernel_check(GError **error)
{
	return fail(
		error, ERROR_FAILED,
		"this probewire was built without --kernel; install libbpf's headers and clang, "
		"and build it with -Dkernel=enabled");
}

struct kernel_object *kernel_object_open(G_GNUC_UNUSED struct bytes image,
                                         G_GNUC_UNUSED struct kernel_scope scope, GError **error)
{
	kernel_check(error);
	return NULL;
}

static void never_called(void)
{
	g_assert_not_reached();
}

NO_IMAGE(meters);
NO_IMAGE(record);

NEVER_CALLED(kernel_object_free);
NEVER_CALLED(kernel_object_set);
NEVER_CALLED(kernel_object_resize);
NEVER_CALLED(kernel_object_leave_out);
NEVER_CALLED(kernel_object_want);
NEVER_CALLED(kernel_object_load);
NEVER_CALLED(kernel_object_memory);
NEVER_CALLED(kernel_object_attach);
NEVER_CALLED(kernel_object_walk);
NEVER_CALLED(kernel_object_switch);
NEVER_CALLED(kernel_object_missed);
NEVER_CALLED(kernel_object_forget_missed);
NEVER_CALLED(kernel_cpus);
NEVER_CALLED(kernel_hooks_new);
NEVER_CALLED(kernel_hooks_free);
NEVER_CALLED(kernel_hook_functions);
NEVER_CALLED(kernel_foresee_methods);
NEVER_CALLED(kernel_hook_tracepoint);
