#include "plan/special.h"

#include <glib.h>
#include <string.h>

#include "arch/arch.h"

#define ALONE_PATCH(number, name) { LIBC, #name, HOOK_FIRST_ALONE + (number) },

const struct standing_patch standing_patches[] = {
	{ ARCH_LOADER_NAME, "_dl_debug_state", HOOK_LOADER_EVENT },
	{ LIBC, "__libc_sigaction", HOOK_SIGACTION },
	{ LIBC, "execve", HOOK_EXECVE },
	{ LIBC, "execveat", HOOK_EXECVEAT },
	{ LIBC, "fexecve", HOOK_FEXECVE },
	{ LIBC, "vfork", HOOK_VFORK },
	{ LIBC, "clone", HOOK_CLONE },
	{ LIBC, "posix_spawn", HOOK_POSIX_SPAWN },
	{ LIBC, "posix_spawnp", HOOK_POSIX_SPAWNP },
	{ LIBC, "syscall", HOOK_SYSCALL },
	{ LIBC, "prctl", HOOK_PRCTL },
	{ LIBC, "longjmp", HOOK_LONGJMP },
	{ LIBC, "__longjmp_chk", HOOK_LONGJMP_CHK },
	{ LIBC, "wait4", HOOK_WAIT4 },
	{ LIBC, "waitid", HOOK_WAITID },
	{ LIBC, "dlopen", ENTRY_EXPOSED_PROBE },
	{ LIBC, "dlmopen", ENTRY_EXPOSED_PROBE },
	{ LIBC, "dlsym", ENTRY_EXPOSED_PROBE },
	{ LIBC, "dlvsym", ENTRY_EXPOSED_PROBE },
	ALONE_FUNCTIONS(ALONE_PATCH){ 0 },
};

#define IS_ONE_OF(name, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, name)

bool needs_real_return_address(const char *name)
{
	return IS_ONE_OF(name + strspn(name, "_"), "dlopen", "dlmopen", "dlsym", "dlvsym", "setjmp",
	                 "sigsetjmp", "vfork", "getcontext", "backtrace", "libc_start_main",
	                 "Unwind_RaiseException", "Unwind_Resume", "Unwind_Resume_or_Rethrow",
	                 "Unwind_ForcedUnwind", "Unwind_Backtrace", "unw_getcontext",
	                 "unw_backtrace", ARCH_LIBUNWIND_GETCONTEXT);
}

bool is_profiler(const char *name)
{
	return IS_ONE_OF(name, "mcount", "_mcount", "__fentry__");
}

bool is_profiler_support(const char *name)
{
	return IS_ONE_OF(name, "_mcleanup", "__monstartup", "monstartup", "__gmon_start__",
	                 "__cyg_profile_func_enter", "__cyg_profile_func_exit");
}

bool is_sanitizer_runtime(const char *name)
{
	static const char *const prefixes[] = {
		"__sanitizer", "__interception", "__interceptor_", "__asan",   "__lsan",
		"__tsan",      "__msan",         "__ubsan",        "__hwasan", "___interceptor_",
	};

	/* The same words are its C++ namespaces. */
	if (name[0] == '_' && name[1] == 'Z')
		name += strspn(name, "_ZNK") + strspn(name + strspn(name, "_ZNK"), "0123456789");
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes) && name[0] == '_'; i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	return false;
}
