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

/*
 * The word that holds all that the edit changes, within a block that is fetched at once; or NULL.
 */
static uint64_t *word_to_store(const struct patch_edit *edit)
{
	size_t first = 0, last = edit->size - 1;

	while (first < last && edit->from[first] == edit->to[first])
		first++;
	while (first < last && edit->from[last] == edit->to[last])
		last--;

	size_t offset = (uintptr_t)(edit->at + first) % ARCH_FETCH_SIZE;
	size_t lead = offset > ARCH_FETCH_SIZE - sizeof(uint64_t) ? offset % sizeof(uint64_t) : 0;

	return offset + last - first < ARCH_FETCH_SIZE ? (uint64_t *)(edit->at + first - lead)
	                                               : NULL;
}

bool patch_is_one_store(const struct patch_edit *edit)
{
	return word_to_store(edit);
}

static enum patch_result store(const struct patch_edit *edit, uint64_t *word)
{
	uint64_t old = *word, new = old;

	for (size_t i = 0; i < edit->size; i++)
		if ((size_t)(edit->at + i - (uint8_t *)word) < sizeof(*word))
			((uint8_t *)&new)[edit->at + i - (uint8_t *)word] = edit->to[i];
	return __atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_SEQ_CST,
	                                   __ATOMIC_SEQ_CST)
	               ? PATCH_DONE
	               : PATCH_UNEXPECTED;
}

/* Returns whether more steps must follow. */
static bool begin_edit(struct patch_edit *edit)
{
	uint64_t *word = word_to_store(edit);

	edit->is_under_way = false;
	if (memcmp(edit->at, edit->from, edit->compared_size) != 0) {
		edit->result = PATCH_UNEXPECTED;
	} else if (word) {
		edit->result = store(edit, word);
	} else {
		__atomic_store_n(edit->at, ARCH_SKIP_OPCODE, __ATOMIC_SEQ_CST);
		edit->is_under_way = true;
	}
	return edit->is_under_way;
}

/* No thread ever waits at a site, so none can be stranded there by a fork. */
void patch_edit_live(struct patch_edit *edits, size_t count)
{
	struct patch_edit *end = edits + count;
	bool takes_steps = false;

	for (struct patch_edit *edit = edits; edit < end; edit++)
		takes_steps |= begin_edit(edit);
	if (!takes_steps)
		return;

	bool is_synced = patch_sync_threads();

	for (struct patch_edit *edit = edits; is_synced && edit < end; edit++)
		for (size_t i = 1; edit->is_under_way && i < ARCH_JUMP_SIZE; i++)
			__atomic_store_n(edit->at + i, edit->to[i], __ATOMIC_RELAXED);
	patch_sync_threads();
	for (struct patch_edit *edit = edits; edit < end; edit++) {
		if (!edit->is_under_way)
			continue;
		__atomic_store_n(edit->at, is_synced ? *edit->to : *edit->from, __ATOMIC_SEQ_CST);
		edit->result = is_synced ? PATCH_DONE : PATCH_UNWRITABLE;
	}
}

enum patch_result patch_switch(uint8_t *at, const uint8_t from[ARCH_JUMP_SIZE],
                               const uint8_t to[ARCH_JUMP_SIZE])
{
	uintptr_t start = (uintptr_t)at & -(uintptr_t)ARCH_PAGE_SIZE;
	struct code_pages pages = { start, (uintptr_t)at + ARCH_JUMP_SIZE - start,
		                    PROT_READ | PROT_EXEC };
	struct patch_edit edit = { .at = at,
		                   .size = ARCH_JUMP_SIZE,
		                   .compared_size = ARCH_JUMP_SIZE,
		                   .result = patch_open(pages) };

	if (edit.result != PATCH_DONE)
		return edit.result;
	memcpy(edit.from, from, ARCH_JUMP_SIZE);
	memcpy(edit.to, to, ARCH_JUMP_SIZE);
	patch_edit_live(&edit, 1);
	patch_close(pages);
	return edit.result;
}
