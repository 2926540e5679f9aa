/*
 * The library's gates for probes on functions. A stub or a thunk has pushed a pointer on top of the
 * return address. Callbacks are ordinary code, and gcc's callers rely on registers that the ABI
 * calls free, so the gates keep them all, the vector registers too.
 */
#include "arch/x86_64/asm.inc"

/* x87, SSE, AVX and AVX-512, and the room that xsave needs for them. */
#define VECTOR_STATE 0xe7
#define VECTOR_STATE_SIZE 2688
#define VECTOR_HEADER 512

/* Calls function(pointer, struct arch_call_registers *, vector state). */
.macro CALL_KEEPING_ALL function
	.cfi_def_cfa_offset 16
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbp, -24
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	pushf
	.irp register, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
	push %\register
	.endr
	mov %rsp, %rsi
	sub $VECTOR_STATE_SIZE, %rsp
	and $-64, %rsp
	xor %edx, %edx
	.irp word, 0, 1, 2, 3, 4, 5, 6, 7
	mov %rdx, VECTOR_HEADER + 8 * \word(%rsp)
	.endr
	mov $VECTOR_STATE, %eax
	xsave64 (%rsp)

	mov 8(%rbp), %rdi
	mov %rsp, %rdx
	call \function
	mov %rax, 8(%rbp)

	xor %edx, %edx
	mov $VECTOR_STATE, %eax
	xrstor64 (%rsp)
	lea -80(%rbp), %rsp
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	pop %\register
	.endr
	popf
	pop %rbp
	.cfi_def_cfa rsp, 16
	.cfi_restore rbp
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
.endm

BEGIN arch_callback_entry
	CALL_KEEPING_ALL functions_enter
	jmp *-8(%rsp)
END arch_callback_entry

BEGIN arch_callback_return
	CALL_KEEPING_ALL functions_leave
	ret
END arch_callback_return
