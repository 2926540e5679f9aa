/* deaths.h: how processes ended, and the stacks of those that a signal killed. */
#pragma once

#include <sys/wait.h>

#include "present/output.h"
#include "trace/visitor.h"

static inline bool was_killed(const struct trace_process *process)
{
	return process->has_exited && WIFSIGNALED(process->wait_status);
}

/* "exited with status 0" or "was killed by SIGSEGV (Segmentation fault)"; NULL if not known. */
char *describe_exit(const struct trace_process *process);

/* "process 7 (/bin/app) was killed by ...", not escaped; NULL unless it was. */
char *describe_death(const struct trace_process *process);

struct last_stacks;

struct last_stacks *last_stacks_new(struct trace *trace);
void last_stacks_free(struct last_stacks *stacks);
DEFINE_AUTO(last_stacks)

/*
 * Keeps a call, and returns true, if it was open when a signal killed its process.
 * `active_ns` is when its thread last entered or left a call.
 */
bool last_stacks_keep(struct last_stacks *stacks, const struct trace_thread *thread,
                      const struct call *call, struct call_end end, uint64_t active_ns);

/* For each process killed before `until_ns`; the thread that was active last comes last. */
void last_stacks_print(struct last_stacks *stacks, struct output *out, uint64_t until_ns);
