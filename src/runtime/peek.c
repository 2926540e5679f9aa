#include "runtime/peek.h"

#include <sys/uio.h>

#include "runtime/sys.h"

atomic_bool peek_is_forbidden;

size_t peek(void *out, uintptr_t address, size_t size)
{
	size_t in_page = ARCH_PAGE_SIZE - address % ARCH_PAGE_SIZE;
	size_t first = size < in_page ? size : in_page;
	/* The kernel promises a partial result only between two parts. */
	struct iovec from[] = { { (void *)address, first },
		                { (void *)(address + first), size - first } };
	struct iovec to = { out, size };

	if (!address || peek_is_forbidden)
		return 0;

	/* The thread's id holds after vfork(), and after the main thread has gone. */
	long result = SYS(SYS_process_vm_readv, SYS(SYS_gettid), &to, 1, from, COUNT_OF(from), 0);

	return result < 0 ? 0 : result;
}
