/* The hooks and helpers that C cannot express. */
#include <sys/syscall.h>

#include "arch/x86_64/asm.inc"
#include "arch/x86_64/layout.h"

/* Passes the gate's number, and where the kernel would have put the context. */
BEGIN arch_signal_gates
	.set number, 0
	.rept SIGNAL_GATES
	.balign SIGNAL_GATE_SIZE
	mov $number, %ecx
	lea 8(%rsp), %r8
	jmp signals_deliver
	.set number, number + 1
	.endr
END arch_signal_gates

/* The child overwrites the stack, so the return address waits in a register. */
BEGIN arch_vfork
	push %rax
	.cfi_adjust_cfa_offset 8
	call spawn_lend_thread
	pop %rax
	.cfi_adjust_cfa_offset -8
	pop %rdi
	.cfi_adjust_cfa_offset -8
	.cfi_register rip, rdi
	mov $SYS_vfork, %eax
	syscall
	push %rdi
	.cfi_adjust_cfa_offset 8
	.cfi_offset rip, -8
	mov %eax, %edi
	test %eax, %eax
	jnz spawn_finish_vfork
	ret
END arch_vfork

#define TRAP_FLAG_BIT 8

BEGIN arch_set_stepping
	pushf
	.cfi_adjust_cfa_offset 8
	btl $TRAP_FLAG_BIT, (%rsp)
	setc %al
	cmp %al, %dil
	jne 1f
	pop %rcx
	.cfi_adjust_cfa_offset -8
	ret
1:	.cfi_adjust_cfa_offset 8
	btcl $TRAP_FLAG_BIT, (%rsp)
	popf
	.cfi_adjust_cfa_offset -8
	ret
END arch_set_stepping

/* The new thread finds `run` in a register, and is the outermost frame for any unwinder. */
BEGIN arch_start_thread
	mov %r8, %r9
	mov %rcx, %r8
	mov %rdx, %r10
	mov $SYS_clone, %eax
	syscall
	test %eax, %eax
	jz 1f
	ret
1:	.cfi_undefined rip
	xor %ebp, %ebp
	call *%r9
	xor %edi, %edi
	mov $SYS_exit, %eax
	syscall
END arch_start_thread
