/* hooks.h: the functions that stand in for libc's and the loader's. See enum runtime_entry. */
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "protocol/plan.h"

/* Where each entry of a stub area leads. */
void hooks_fill_entries(uintptr_t entries[ENTRY_COUNT]);

/* Each hooked function as it was. The patcher sets these before it diverts anything. */
extern uintptr_t hook_originals[ENTRY_COUNT];
#define ORIGINAL(entry, hook) ((__typeof__(&(hook)))hook_originals[entry])

void hook_loader_event(void);
int hook_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
int hook_execve(const char *path, char *const *arguments, char *const *environment);
int hook_execveat(int folder, const char *path, char *const *arguments, char *const *environment,
                  int flags);
int hook_fexecve(int fd, char *const *arguments, char *const *environment);
int hook_prctl(int option, long a, long b, long c, long d);
int hook_clone(int (*run)(void *), void *stack, int flags, void *argument, pid_t *parent_tid,
               void *storage, pid_t *child_tid);

pid_t hook_wait4(pid_t which, int *status, int options, struct rusage *usage);
int hook_waitid(idtype_t type, id_t which, siginfo_t *info, int options);

typedef int spawn_function(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const *arguments,
                           char *const *environment);
spawn_function hook_posix_spawn, hook_posix_spawnp;

/* For hook_syscall(). */
void sandbox_before_prctl(int option, long mode, long filter);
void sandbox_before_seccomp(long operation, long flags, long filter);

void hook_longjmp(jmp_buf buffer, int value);
void hook_longjmp_chk(jmp_buf buffer, int value);
