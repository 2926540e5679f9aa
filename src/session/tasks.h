/* tasks.h: what /proc says of traced threads and processes. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "protocol/shared.h"

enum {
	PID_LIMIT = 1 << 22 /* the kernel gives out only smaller ones */
};

/* A thread by the numbers that it has in our PID namespace. */
struct task {
	pid_t pid, tid;
};

uint64_t own_pid_namespace(void);
uint64_t task_pid_namespace(struct task task);

/* The path of one of its files, and what that holds. */
char *task_file(struct task task, const char *name);
char *task_read(struct task task, const char *name, GError **error);

/* The last number on that line of its status, or -1. */
long task_status(struct task task, const char *field);

/* The text of its stat from that field on, counting from the one after its name; or NULL. */
char *task_stat(struct task task, int field);

/* In clock ticks since boot; 0 once it is gone. */
uint64_t task_start_ticks(struct task task);

/* The ids of a process's threads, or for 0 those of all processes. A 0 follows the last. */
GArray *tasks_in(pid_t pid);

/* A thread that runs: the first, unless that has ended. Its tid is 0 if there is none. */
struct task task_living(pid_t pid);

/* False if a thread of a nested namespace is no longer there. */
bool task_find(struct thread_identity identity, struct task *task);

/* A thread that ended last in its process exists until the process is reaped, but does not run. */
bool task_exists(struct task task);
bool task_runs(struct task task);
bool task_is_stopped(struct task task);
bool task_is_blocked(struct task task);

bool task_descends_from(pid_t pid, pid_t ancestor);
uid_t task_user(struct task task);

/* Whether it can reach our abstract socket. */
bool task_shares_network(struct task task);

/* NULL once it is gone. */
char *task_name(struct task task);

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

/* The path by which we reach what the task calls `path`, seen from its descriptor `folder`. */
char *task_path(struct task task, int folder, const char *path);

/* Whether it is known to map the memory file with that inode. */
bool task_maps_memory(struct task task, uint64_t inode);

/* "name (pid)" for each running descendant of `ancestor` that maps the file `fd`, or may. */
GStrv tasks_mapping(pid_t ancestor, int fd);

/* Every struct task of the process `root` and of its descendants, but for us and ours. */
GArray *tasks_of_family(pid_t root);
