/* steps.h: turns a block's deltas from ticks into ns, ahead of the reader. Private to block.c. */
#pragma once

#include "trace/block.h"

/* False if the deltas do not add up to the block's ticks. */
bool convert_deltas(struct block *block);
