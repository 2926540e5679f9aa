/*
 * heap.h: records the calls of allocators. Any thread may call any of it, in a signal handler too.
 * It takes no lock, and takes no memory from the allocators that it watches.
 */
#pragma once

#include "protocol/heap.h"
#include "protocol/plan.h"
#include "runtime/hot.h"

/* Where a thread is. Only the outermost call of an allocator is the program's. */
enum heap_mark {
	MARK_OUTSIDE,
	MARK_IN_ALLOCATOR,
	MARK_IN_NEW,
	MARK_IN_REPLACED,
};

_Static_assert(MARK_IN_ALLOCATOR == HEAP_MARK_IN_ALLOCATOR, "");

extern THREAD_LOCAL enum heap_mark heap_mark;

/* For a thread that leaves by a jump or an exception, perhaps from inside an allocator. */
void heap_abandon(void);

/* The loader calls these: the first before it patches a module, the second when one has gone. */
void heap_add_module(const struct plan *plan, bool is_program);
void heap_forget_code(void);

/* Before each session; see start_session(). */
void heap_reset(bool is_calm);

/* The trampoline's C half, which it skips under MARK_IN_ALLOCATOR, and its personality routine. */
void heap_call(struct arch_call *registers, const struct allocator_hook *hook,
               const struct arch_caller *caller);
_Unwind_Reason_Code heap_personality(int version, _Unwind_Action actions,
                                     _Unwind_Exception_Class kind,
                                     struct _Unwind_Exception *exception,
                                     struct _Unwind_Context *context);

/* What the library's two tracepoints for pools lead to. */
struct pwire_event;
void heap_pool_alloc(const struct pwire_event *event, const uint64_t *values);
void heap_pool_free(const struct pwire_event *event, const uint64_t *values);
