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

/* 0 if there is no such file. */
uint64_t inode_at(const char *path);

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

/* The id of the thread that its own PID namespace calls `inner_tid`, or 0. */
pid_t task_by_inner_id(pid_t pid, pid_t inner_tid);

/* False if a thread of a nested namespace is no longer there. */
bool task_find(struct thread_identity identity, struct task *task);

/* A thread that ended last in its process exists until the process is reaped, but does not run. */
bool task_exists(struct task task);
bool task_runs(struct task task);
bool task_is_stopped(struct task task);
bool task_is_blocked(struct task task);
bool task_is_frozen(struct task task);

/* It has given up its memory. That may be long before its end is reported. */
bool task_is_ending(struct task task);

bool task_descends_from(pid_t pid, pid_t ancestor);
uid_t task_user(struct task task);

/* Whether it can reach our abstract socket. */
bool task_shares_network(struct task task);

/* NULL once it is gone. */
char *task_name(struct task task);

/* The path by which we reach what the task calls `path`, seen from its descriptor `folder`. */
char *task_path(struct task task, int folder, const char *path);

/* Every struct task of the process `root` and of its descendants, but for us and ours. */
GArray *tasks_of_family(pid_t root);
