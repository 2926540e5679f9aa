/* stack_bounds.h: where the calling thread's own stack lies. pthread_getattr_np() would allocate.
 */
#pragma once

#include "protocol/shared.h"

/* With any address near the top of the first thread's stack. */
void stack_bounds_init(const void *top);

/* Empty if it cannot tell. */
struct stack_bounds stack_bounds_of_thread(void);
