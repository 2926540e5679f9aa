/*
 * patch.h: the one place where code is overwritten, for the runtime and the library alike.
 * It compares before it writes. It needs no libc, and the caller keeps other patchers out.
 */
#pragma once

#include "arch/arch.h"

enum patch_result {
	PATCH_DONE,
	PATCH_UNREADABLE,
	PATCH_UNEXPECTED,
	PATCH_UNWRITABLE,
};

/* Whole pages, and the PROT_* bits that they have while they are closed. */
struct code_pages {
	uintptr_t start, size;
	int protection;
};

enum patch_result patch_open(struct code_pages pages);
void patch_close(struct code_pages pages);

/* In open pages, for code that no thread is running. */
enum patch_result patch_write(uint8_t *at, const uint8_t *expected, size_t expected_size,
                              const uint8_t *written, size_t written_size);

struct patch_edit {
	uint8_t *at;
	uint8_t from[PATCH_MAX_EXPECTED], to[PATCH_MAX_WRITTEN];
	uint8_t compared_size, size; /* of those two */
	uint8_t result;              /* enum patch_result */
	bool is_under_way;
};

bool patch_is_one_store(const struct patch_edit *edit);

/*
 * In open pages, while threads run. Each edit replaces one instruction. It must be one store, or
 * else be as patch_switch() needs.
 */
void patch_edit_live(struct patch_edit *edits, size_t count);

/*
 * Turns a nop the size of a jump into a jump, or back, while threads run through it. The flags must
 * be dead there. Each thread runs the old instruction, the new one or a nop, as does a child that
 * is forked meanwhile. Call patch_sync_threads() afterwards to be sure of the new one.
 */
enum patch_result patch_switch(uint8_t *at, const uint8_t from[ARCH_JUMP_SIZE],
                               const uint8_t to[ARCH_JUMP_SIZE]);

/* Whether patch_switch() takes one step there, and so can also turn one jump into another. */
static inline bool patch_is_atomic(const uint8_t *at)
{
	return (uintptr_t)at % ARCH_FETCH_SIZE + ARCH_JUMP_SIZE <= ARCH_FETCH_SIZE;
}

/* Has every thread pass a memory barrier and fetch its code afresh. False if that is forbidden. */
bool patch_sync_threads(void);
