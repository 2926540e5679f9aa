#include "binary/program.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/fd.h"
#include "binary/dynamic.h"

/* The kernel's limits on "#!" lines. */
enum {
	MAX_SCRIPT_DEPTH = 5,
	MAX_SCRIPT_LINE = 256,
};

/* The interpreter that a script names, or NULL if it is no script. */
static char *script_interpreter(const char *root, const char *path)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[MAX_SCRIPT_LINE + 1] = { 0 };

	if (fd < 0 || pread(fd, line, MAX_SCRIPT_LINE, 0) < 0 || !g_str_has_prefix(line, "#!"))
		return NULL;

	char *name = line + 2 + strspn(line + 2, " \t");

	name[strcspn(name, " \t\n")] = '\0';
	return g_strconcat(*name == '/' ? root : "", name, NULL);
}

char *program_behind_scripts(const char *root, const char *path)
{
	char *program = g_strdup(path);

	for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
		char *interpreter = script_interpreter(root, program);

		if (!interpreter)
			break;
		g_free(program);
		program = interpreter;
	}
	return program;
}

/* What makes the loader distrust the environment of this program, or NULL. */
static const char *gained_privilege(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
		return NULL;
	if (status.st_mode & S_ISUID && status.st_uid != getuid())
		return "is set-user-id (setuid)";
	if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid())
		return "is set-group-id (setgid)";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	return NULL;
}

static bool check_loader(const struct image *image, const struct dynamic *dynamic, GError **error)
{
	const char *path = image->path;

	if (gelf_getclass(image->elf) == ELFCLASS32)
		return fail(error, ERROR_FAILED,
		            "%s is a 32-bit program; build it for " ARCH_NAME " to trace it", path);
	if (!image->is_native)
		return fail(error, ERROR_FAILED,
		            "%s is for another CPU; build it for " ARCH_NAME " to trace it", path);
	if (g_strcmp0(dynamic->soname, ARCH_LOADER_NAME) == 0)
		return true;
	if (!image->interpreter)
		return fail(error, ERROR_FAILED,
		            "%s is statically linked, so nothing can be loaded into it; "
		            "link it without -static (Go: with -linkmode=external)",
		            path);
	if (!strstr(image->interpreter, "ld-linux") && !strstr(image->interpreter, "ld-lsb") &&
	    !g_str_has_suffix(image->interpreter, "/ld.so"))
		return fail(error, ERROR_FAILED,
		            "%s is loaded by %s, not by glibc; link it with glibc to trace it",
		            path, image->interpreter);
	return true;
}

static char *library_to_load_first(const struct dynamic *dynamic)
{
	struct bytes entries = dynamic->image->dynamic;

	for (const char *name; (name = dynamic_next_needed(dynamic, &entries));)
		if (g_str_has_prefix(name, "libasan.so") ||
		    g_str_has_prefix(name, "libclang_rt.asan"))
			return g_strdup(name);
	return NULL;
}

bool program_accepts_preload(const char *root, const char *path, char **load_first, GError **error)
{
	g_autofree char *program = program_behind_scripts(root, path);
	const char *privilege = gained_privilege(program);

	*load_first = NULL;
	if (privilege)
		return fail(error, ERROR_FAILED,
		            "%s %s, so the loader will not add a tracer to it; trace a plain copy",
		            program, privilege);

	AUTO(image) image = image_open(program, program, IMAGE_MAPPED, NULL);

	if (!image)
		return true;

	struct dynamic dynamic = dynamic_of(image);

	if (!check_loader(image, &dynamic, error))
		return false;
	*load_first = library_to_load_first(&dynamic);
	return true;
}
