#include "kernel/tracefs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"

#define USUAL_PLACE "/sys/kernel/tracing"

static int open_tracefs(void)
{
	struct statfs mounted;

	if (statfs(USUAL_PLACE, &mounted) == 0 && mounted.f_type == TRACEFS_MAGIC)
		return open(USUAL_PLACE, O_PATH | O_CLOEXEC);

	AUTO_FD int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

char *tracefs_read(const char *path, GError **error)
{
	static int root = -1;
	char *text = NULL;

	if (root < 0 && (root = open_tracefs()) < 0) {
		fail_errno(error, errno == ENODEV
		                          ? "--kernel needs a kernel with CONFIG_FTRACE"
		                          : "cannot mount tracefs; run as root, or mount it "
		                            "at " USUAL_PLACE);
		return NULL;
	}

	g_autofree char *full = g_strdup_printf("/proc/self/fd/%d/%s", root, path);

	if (g_file_get_contents(full, &text, NULL, NULL))
		return text;
	if (errno == ENOENT)
		fail(error, ERROR_FAILED,
		     "tracefs has no %s; --kernel needs a kernel with CONFIG_DYNAMIC_FTRACE and "
		     "CONFIG_EVENT_TRACING",
		     path);
	else
		fail_errno(error, "run as root: cannot read %s in tracefs", path);
	return NULL;
}
