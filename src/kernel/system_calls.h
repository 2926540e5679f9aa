/*
 * system_calls.h: hooks the functions that take system calls, by the two tracepoints that all of
 * those pass. That is instant for any number of them. For hooks.c.
 */
#pragma once

#include "kernel/functions.h"
#include "kernel/programs.h"

#define SYSTEM_CALL_METHOD "system call"

bool is_system_call(const struct kernel_function *function);

/* Gives a method to those that it hooks, and appends their numbers to `taken`. */
bool system_calls_hook(struct kernel_object *object, const struct kernel_symbols *symbols,
                       GArray *functions, GArray *taken, GError **error);
void system_calls_unhook(struct kernel_object *object, const GArray *taken);
