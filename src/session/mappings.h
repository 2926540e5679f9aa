/* mappings.h: what a process has mapped, and which processes map a file. */
#pragma once

#include "session/tasks.h"

struct mapping {
	uint64_t start, end;
	char access[sizeof("rwxp")];
	char *path; /* starts with a slash for a file */
	uint64_t inode, offset;
};

/* The task's mappings, in order of address; NULL if they cannot be read. */
GArray *task_mappings(struct task task);

/* The same, but it may end with the one that holds `address`. */
GArray *task_mappings_up_to(struct task task, uint64_t address);

const struct mapping *mapping_at(const GArray *mappings, uint64_t address);

/* The path by which we can open what the task has mapped, even a file that has no name left. */
char *task_mapping_path(struct task task, const struct mapping *mapping);

/* Whether it is known to map the memory file with that inode. */
bool task_maps_memory(struct task task, uint64_t inode);

/* "name (pid)" for each running descendant of `ancestor` that maps the file `fd`, or may. */
GStrv tasks_mapping(pid_t ancestor, int fd);
