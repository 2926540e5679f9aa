/* Tells the recorder when calls end without returning. */
#include "runtime/heap/heap.h"
#include "runtime/hooks.h"
#include "runtime/slots.h"
#include "runtime/writer.h"

/*
 * The thunks' personality routine. It cannot call into the unwinder, which may be any of several,
 * but all of them keep `context` in the frame that started the unwinding.
 */
_Unwind_Reason_Code jumps_personality(int version, _Unwind_Action actions,
                                      _Unwind_Exception_Class kind,
                                      struct _Unwind_Exception *exception,
                                      struct _Unwind_Context *context)
{
	uintptr_t *frame = arch_thunk_frame(context);

	(void)version, (void)kind, (void)exception;
	/*
	 * LLVM's unwinder would take a thunk with a personality for the frame that catches, and
	 * abort. It searches before it unwinds, so there is time to withdraw from the frames that
	 * can catch.
	 */
	if (actions & _UA_SEARCH_PHASE && !frame)
		arch_skewed_personality = NULL;
	if (actions & _UA_SEARCH_PHASE && frame)
		slots_make_way_for_catcher(frame);
	if (actions & _UA_CLEANUP_PHASE)
		writer_notice(frame ? NOTICE_UNWOUND_AT : NOTICE_UNWOUND,
		              stack_position((uintptr_t)(frame ?: (void *)context)));
	return _URC_CONTINUE_UNWIND;
}

static void jump(enum runtime_entry entry, jmp_buf buffer, int value)
{
	heap_abandon();
	writer_notice(NOTICE_JUMP, stack_position(arch_longjmp_abandons(buffer)));
	ORIGINAL(entry, hook_longjmp)(buffer, value);
}

void hook_longjmp(jmp_buf buffer, int value)
{
	jump(HOOK_LONGJMP, buffer, value);
}

void hook_longjmp_chk(jmp_buf buffer, int value)
{
	jump(HOOK_LONGJMP_CHK, buffer, value);
}
