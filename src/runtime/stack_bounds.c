#include "runtime/stack_bounds.h"

#include <sys/resource.h>

#include "runtime/sys.h"

enum {
	MOST_FIRST_STACK = 1 << 30,
	/* glibc's descriptor of a thread is larger, and ends within a page of the top of the stack.
	 */
	DESCRIPTOR_WORDS = 256,
	MOST_ABOVE_DESCRIPTOR = 2 * ARCH_PAGE_SIZE,
};

static struct stack_bounds first_stack;

static struct stack_bounds bounds_of(uintptr_t start, uintptr_t size)
{
	return (struct stack_bounds){ stack_position(start), stack_position(size) };
}

void stack_bounds_init(const void *top)
{
	struct rlimit limit = { 0 };

	SYS(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);

	uintptr_t size = limit.rlim_cur < MOST_FIRST_STACK ? limit.rlim_cur : MOST_FIRST_STACK;
	first_stack = bounds_of((uintptr_t)top - size, size);
}

/* The descriptor's layout is private, but only the stack's start and size can pass this test. */
struct stack_bounds stack_bounds_of_thread(void)
{
	const uintptr_t *words = arch_thread_descriptor();

	for (size_t i = 0; i + 1 < DESCRIPTOR_WORDS; i++) {
		uintptr_t start = words[i], size = words[i + 1];

		if (size < start && start < (uintptr_t)words &&
		    start + size - (uintptr_t)words < MOST_ABOVE_DESCRIPTOR)
			return bounds_of(start, size);
	}
	/* The first thread's descriptor lies apart from its stack. */
	return stack_position((uintptr_t)__builtin_frame_address(0)) - first_stack.start <
	                               first_stack.size ||
	                       SYS(SYS_gettid) == SYS(SYS_getpid)
	               ? first_stack
	               : bounds_of(0, 0);
}
