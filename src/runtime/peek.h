/* peek.h: reads the program's memory through the kernel, so that no address can fault. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Set when a sandbox forbids the system call. Nothing is readable from then on. */
extern atomic_bool peek_is_forbidden;

/* Returns how many of the bytes, at most a page and one of them, it could read. */
size_t peek(void *out, uintptr_t address, size_t size);
