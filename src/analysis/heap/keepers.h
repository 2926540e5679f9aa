/* keepers.h: tells from a block's stack whether it is meant to stay until exit. */
#pragma once

#include "trace/trace.h"

/* libc, the loader, an allocator or the C++ library allocated it for itself, and not to hand it
 * over. */
bool is_kept_by_library(struct trace *trace, uint32_t stack);

bool is_all_in_libc(struct trace *trace, uint32_t stack);

/* Appends the patterns of a LeakSanitizer suppression file. */
bool read_suppressions(const char *path, GStrvBuilder *patterns, GError **error);

struct keepers;

/* `patterns` may be NULL. */
struct keepers *keepers_new(struct trace *trace, GStrv patterns);
void keepers_free(struct keepers *keepers);
DEFINE_AUTO(keepers)

/* Whether a pattern matches the function, the source file or the module of any frame. */
bool keepers_suppress(struct keepers *keepers, uint32_t stack);
