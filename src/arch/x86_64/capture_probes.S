/*
 * The probes of a function whose values are recorded. They lay out the registers that may hold
 * values just below the return address, as layout.h says, and leave the rest to C.
 */
#include "arch/x86_64/probes.inc"

.macro MOVE_STACK by
	lea \by(%rsp), %rsp
	.cfi_adjust_cfa_offset -(\by)
.endm

/* The saved registers reach past the red zone, so the stack pointer moves first. */
.macro CAPTURE function
	MOVE_STACK -SAVED_SIZE
	mov %r8, SAVED_R8(%rsp)
	mov %r9, SAVED_R9(%rsp)
	mov %rbp, SAVED_RBP(%rsp)
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	movq %xmm\n, SAVED_XMM + 8 * \n(%rsp)
	.endr
	mov %rsp, %rdi
	lea \function(%rip), %rax
	call call_keeping_registers
	MOVE_STACK SAVED_SIZE
.endm

BEGIN arch_enter_capturing
	SAVE
	mov PROBE_ID, %esi
	CAPTURE captures_enter
	mov %rax, ONWARD
	RESTORE
	jmp *ONWARD
END arch_enter_capturing

/* The thunk has pushed the real return address, and then the slot's tag and probe. */
BEGIN arch_leave_capturing
	.cfi_def_cfa_offset 16
	SAVE
	mov 4(%rsp), %esi
	mov (%rsp), %eax
	WORD 8
	mov %rdi, %rdx
	CAPTURE captures_leave
	RESTORE
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
	ret
END arch_leave_capturing
