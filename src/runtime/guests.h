/* guests.h: writers for children that share our memory and have no thread storage of their own. */
#pragma once

#include "runtime/process.h"

/* With signals blocked. NULL if too many guests are alive. */
struct writer *guest_writer(uint32_t tid, const void *host);

/* The guests on `host`'s storage have all left it. */
void guests_release(const void *host);
