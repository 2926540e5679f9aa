#include "kernel/libbpf.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "kernel/btf.h"
#include "kernel/object.h"

enum {
	MOST_DESCRIPTORS = 1 << 20,
	LOG_END_SIZE = 600,
};

void *libbpf;
static GString *warnings;

G_GNUC_PRINTF(2, 0)
static int keep_warning(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level == LIBBPF_WARN)
		g_string_append_vprintf(warnings, format, arguments);
	return 0;
}

bool fail_in_libbpf(GError **error, const char *what)
{
	const char *end = warnings->str + warnings->len - MIN(warnings->len, LOG_END_SIZE);

	if (errno == EPERM)
		return fail(error, ERROR_FAILED,
		            "the kernel does not let us %s; it may be locked down (see "
		            "/sys/kernel/security/lockdown), or this a container that lacks the "
		            "host's privileges",
		            what);
	if (errno == ENOSYS)
		return fail(error, ERROR_FAILED, "--kernel needs a kernel with CONFIG_BPF_SYSCALL");
	if (errno == ENOMEM)
		return fail(error, ERROR_FAILED, "the kernel lacks the memory to %s", what);
	return fail(error, ERROR_FAILED,
	            "cannot %s: %s; --kernel needs Linux 6.1 or later with CONFIG_BPF_JIT, "
	            "CONFIG_BPF_EVENTS and CONFIG_KALLSYMS_ALL. libbpf said: %s",
	            what, g_strerror(errno), g_strdelimit((char *)end, "\n", ' '));
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool kernel_check(GError **error)
{
	bool has_bpf = has_capability(CAP_BPF), has_perfmon = has_capability(CAP_PERFMON);

	if (!has_capability(CAP_SYS_ADMIN) && !(has_bpf && has_perfmon))
		return fail(error, ERROR_FAILED, "--kernel needs %s; run probewire as root",
		            has_bpf       ? "CAP_PERFMON"
		            : has_perfmon ? "CAP_BPF"
		                          : "CAP_BPF and CAP_PERFMON");
	if (access(BTF_FOLDER "/vmlinux", R_OK))
		return fail(error, ERROR_FAILED,
		            "there is no " BTF_FOLDER "/vmlinux; --kernel needs a kernel with BTF "
		            "(CONFIG_DEBUG_INFO_BTF), and /sys mounted");
	if (libbpf)
		return true;
	libbpf = dlopen("libbpf.so.1", RTLD_LAZY);
	if (!libbpf)
		return fail(error, ERROR_FAILED, "--kernel needs libbpf; install it (%s)",
		            dlerror());
	warnings = g_string_new(NULL);
	LIBBPF(libbpf_set_print)(keep_warning);
	return true;
}

/* Each hook takes up to four. */
void allow_many_descriptors(void)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MOST_DESCRIPTORS, MOST_DESCRIPTORS }))
		fd_raise_limit();
}
