/* prefetch.h: unpacks blocks on other threads, a few ahead of the one reader. */
#pragma once

#include "trace/block.h"
#include "trace/trace.h"

struct prefetch;

/* `places` points to struct block_place, in the order of reading, and must outlive the result. */
struct prefetch *prefetch_new(int fd, const GPtrArray *places);
void prefetch_free(struct prefetch *prefetch);

/* Where the next block is; NULL after the last. */
const struct block_place *prefetch_peek(const struct prefetch *prefetch);

/* That block, which is then the caller's. */
struct block *prefetch_take(struct prefetch *prefetch);

/* The share of the blocks that has been taken, from 0 to 1. */
double prefetch_progress(const struct prefetch *prefetch);
