#include "session/mappings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void clear_mapping(void *mapping)
{
	g_free(((struct mapping *)mapping)->path);
}

/* The kernel spells a newline as \012, and leaves those four characters as they are, too. */
static char *read_path(const char *text, uint64_t inode)
{
	GString *path = g_string_new_len(text, strcspn(text, "\n"));

	if (strstr(path->str, "\\012") && inode_at(path->str) != inode)
		g_string_replace(path, "\\012", "\n", 0);
	return g_string_free(path, false);
}

GArray *task_mappings_up_to(struct task task, uint64_t address)
{
	g_autofree char *name = task_file(task, "maps"), *line = NULL;
	FILE *file = fopen(name, "re");
	struct mapping mapping = { 0 };
	size_t room = 0;

	if (!file)
		return NULL;

	GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
	g_array_set_clear_func(mappings, clear_mapping);
	while (mapping.end <= address && getline(&line, &room, file) > 0) {
		int path = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
		           &mapping.start, &mapping.end, mapping.access, &mapping.offset,
		           &mapping.inode, &path) == 5) {
			mapping.path = read_path(line + path, mapping.inode);
			g_array_append_val(mappings, mapping);
		}
	}
	if (ferror(file))
		g_clear_pointer(&mappings, g_array_unref);
	fclose(file);
	return mappings;
}

GArray *task_mappings(struct task task)
{
	return task_mappings_up_to(task, UINT64_MAX);
}

static int compare_with_mapping(const void *key, const void *element)
{
	const struct mapping *mapping = element;
	uint64_t address = *(const uint64_t *)key;

	return (address >= mapping->end) - (address < mapping->start);
}

const struct mapping *mapping_at(const GArray *mappings, uint64_t address)
{
	return mappings->len ? bsearch(&address, mappings->data, mappings->len,
	                               sizeof(struct mapping), compare_with_mapping)
	                     : NULL;
}

char *task_mapping_path(struct task task, const struct mapping *mapping)
{
	/* The kernel gives the path from our root if it can, and otherwise from the task's. */
	if (inode_at(mapping->path) == mapping->inode)
		return g_strdup(mapping->path);
	if (!g_str_has_suffix(mapping->path, " (deleted)"))
		return task_path(task, AT_FDCWD, mapping->path);

	g_autofree char *folder = task_file(task, "fd");
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);

	for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (inode_at(path) == mapping->inode)
			return g_steal_pointer(&path);
	}

	g_autofree char *executable = task_file(task, "exe");
	if (inode_at(executable) == mapping->inode)
		return g_steal_pointer(&executable);
	return g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task.tid, mapping->start,
	                       mapping->end);
}

static bool has_memory(const GArray *mappings, uint64_t inode)
{
	for (size_t i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

		if (mapping->inode == inode && g_str_has_prefix(mapping->path, "/memfd:"))
			return true;
	}
	return false;
}

bool task_maps_memory(struct task task, uint64_t inode)
{
	g_autoptr(GArray) mappings = task_mappings(task);

	return mappings && has_memory(mappings, inode);
}

static bool may_map(struct task task, uint64_t inode)
{
	/* A first thread that has ended shows no mappings, while the others run on. */
	if (!task_runs(task))
		return task_status(task, "Threads") > 1;

	g_autoptr(GArray) mappings = task_mappings(task);
	return !mappings || has_memory(mappings, inode);
}

GStrv tasks_mapping(pid_t ancestor, int fd)
{
	g_autoptr(GStrvBuilder) found = g_strv_builder_new();
	g_autoptr(GArray) processes = tasks_in(0);
	struct stat file = { 0 };

	fstat(fd, &file);
	for (guint i = 0; i < processes->len; i++) {
		pid_t pid = g_array_index(processes, pid_t, i);
		struct task task = { pid, pid };

		if (pid == getpid() || !task_descends_from(pid, ancestor) ||
		    !may_map(task, file.st_ino))
			continue;

		g_autofree char *name = task_name(task);
		g_autofree char *entry = g_strdup_printf("%s (%d)", name ?: "?", pid);
		g_strv_builder_add(found, entry);
	}
	return g_strv_builder_end(found);
}
