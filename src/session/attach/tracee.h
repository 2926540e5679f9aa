/*
 * tracee.h: a running process, as a debugger sees it before it stops any thread.
 * Whatever is read from it is untrusted.
 */
#pragma once

#include "base/auto.h"
#include "plan/planner.h"
#include "session/mappings.h"

struct tracee {
	struct task task; /* a thread that ran when it was opened */
	char *title;      /* "name (pid)" */
	int memory;       /* leads nowhere once the process has ended or run another program */
	GArray *mappings;
	uint64_t sigreturn; /* see call.c */
	uint64_t transfer;  /* the runtime's TRANSFER_SYMBOL, once that is known */
};

/* Takes the id of any of its threads. If debugging it is forbidden, the error says by what. */
struct tracee *tracee_open(pid_t pid, GError **error);
void tracee_free(struct tracee *tracee);
DEFINE_AUTO(tracee)

/* For a ptrace() of the thread that failed with errno. Returns false. */
bool tracee_explain_refusal(const struct tracee *tracee, pid_t tid, GError **error);

/* Fails if its cgroup is frozen. ptrace can run a thread of a stopped process, but not of that. */
bool tracee_check_thawed(const struct tracee *tracee, GError **error);

/* The same, or if a signal has stopped this thread. */
bool tracee_check_running(const struct tracee *tracee, pid_t tid, GError **error);

/* Reads the mappings again. */
bool tracee_refresh(struct tracee *tracee, GError **error);

bool tracee_read(const struct tracee *tracee, uint64_t address, void *out, size_t size);
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *data, size_t size);

/* The first mapping of the file whose base name starts like that, or NULL. */
const struct mapping *tracee_find_file(const struct tracee *tracee, const char *name);

/* The address of a symbol that the file of this mapping defines for others, or 0. */
uint64_t tracee_symbol(const struct tracee *tracee, const struct mapping *mapping,
                       const char *name);

/* The address of the loader's struct r_debug. Fails for a program that has no loader of glibc's. */
uint64_t tracee_loader_state(const struct tracee *tracee, GError **error);

/* The module that a task has in that mapping, even if its file has no name left. */
const struct module *mapped_module(struct planner *planner, struct task task,
                                   const struct mapping *mapping, GError **error);

/* The modules of a running process: the executable, and then the rest in the loader's order. */
GPtrArray *running_modules(struct planner *planner, pid_t pid, GError **error);
