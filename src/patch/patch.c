#include "patch/patch.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <string.h>

#include "patch/sys.h"

static long protect(struct code_pages pages, int more)
{
	return SYS(SYS_mprotect, pages.start, pages.size, pages.protection | more);
}

enum patch_result patch_open(struct code_pages pages)
{
	long refusal = protect(pages, PROT_READ | PROT_WRITE);

	return !refusal ? PATCH_DONE : refusal == -ENOMEM ? PATCH_UNREADABLE : PATCH_UNWRITABLE;
}

void patch_close(struct code_pages pages)
{
	protect(pages, 0);
}

enum patch_result patch_write(uint8_t *at, const uint8_t *expected, size_t expected_size,
                              const uint8_t *written, size_t written_size)
{
	if (memcmp(at, expected, expected_size) != 0)
		return PATCH_UNEXPECTED;
	memcpy(at, written, written_size);
	return PATCH_DONE;
}

static bool membarrier(int command)
{
	return SYS(SYS_membarrier, command) == 0;
}

bool patch_sync_threads(void)
{
	return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) ||
	       (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) &&
	        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE));
}

static enum patch_result switch_at_once(uint8_t *at, const uint8_t *from, const uint8_t *to)
{
	size_t offset = (uintptr_t)at % ARCH_FETCH_SIZE;
	size_t lead = offset > ARCH_FETCH_SIZE - sizeof(uint64_t) ? offset % sizeof(uint64_t) : 0;
	uint64_t *word = (uint64_t *)(at - lead), old = *word, new = old;

	if (patch_write((uint8_t *)&new + lead, from, ARCH_JUMP_SIZE, to, ARCH_JUMP_SIZE) !=
	            PATCH_DONE ||
	    !__atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_SEQ_CST,
	                                 __ATOMIC_SEQ_CST))
		return PATCH_UNEXPECTED;
	return PATCH_DONE;
}

/* No thread ever waits at the site, so none can be stranded there by a fork. */
static enum patch_result switch_in_steps(uint8_t *at, const uint8_t *from, const uint8_t *to)
{
	if (memcmp(at, from, ARCH_JUMP_SIZE) != 0)
		return PATCH_UNEXPECTED;
	__atomic_store_n(at, ARCH_SKIP_OPCODE, __ATOMIC_SEQ_CST);
	if (!patch_sync_threads()) {
		__atomic_store_n(at, from[0], __ATOMIC_SEQ_CST);
		return PATCH_UNWRITABLE;
	}
	for (size_t i = 1; i < ARCH_JUMP_SIZE; i++)
		__atomic_store_n(at + i, to[i], __ATOMIC_RELAXED);
	patch_sync_threads();
	__atomic_store_n(at, to[0], __ATOMIC_SEQ_CST);
	return PATCH_DONE;
}

enum patch_result patch_switch(uint8_t *at, const uint8_t from[ARCH_JUMP_SIZE],
                               const uint8_t to[ARCH_JUMP_SIZE])
{
	uintptr_t start = (uintptr_t)at & -(uintptr_t)ARCH_PAGE_SIZE;
	struct code_pages pages = { start, (uintptr_t)at + ARCH_JUMP_SIZE - start,
		                    PROT_READ | PROT_EXEC };
	enum patch_result result = patch_open(pages);

	if (result != PATCH_DONE)
		return result;
	if (patch_is_atomic(at))
		result = switch_at_once(at, from, to);
	else
		result = switch_in_steps(at, from, to);
	patch_close(pages);
	return result;
}
