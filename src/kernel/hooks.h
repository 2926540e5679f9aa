/* hooks.h: runs an object's programs at the kernel's functions and tracepoints. */
#pragma once

#include "kernel/functions.h"
#include "kernel/object.h"
#include "kernel/tracepoints.h"

/* Hooks that come off together. Free them before their object. */
struct kernel_hooks;

struct kernel_hooks *kernel_hooks_new(struct kernel_object *object);
void kernel_hooks_free(struct kernel_hooks *hooks);

/*
 * For an object that includes bpf/hooks.h. Each function gets the cheapest hook that the kernel
 * has for it, and then has either a `method` or a `reason`.
 */
bool kernel_hook_functions(struct kernel_hooks *hooks, const struct kernel_symbols *symbols,
                           GArray *functions, GError **error);

/* Gives each function the `method` that it would likely get, and loads nothing. */
void kernel_foresee_methods(const struct kernel_symbols *symbols, GArray *functions);

/* The program, of SEC("tracepoint"), gets a union tracepoint_cookie with this id. */
bool kernel_hook_tracepoint(struct kernel_hooks *hooks, const char *program,
                            const struct kernel_tracepoint *tracepoint, uint32_t id,
                            GError **error);
