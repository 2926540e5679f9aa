/*
 * Where the stub of an allocator's entry jumps to, with its struct allocator_hook in r11 and the
 * caller's r11 just below the stack pointer. A caller that was compiled with the allocator may rely
 * on any register that it leaves alone, and need not align the stack.
 */
#include "arch/x86_64/asm.inc"
#include "arch/x86_64/layout.h"

BEGIN arch_allocator_entry
	.cfi_personality PCREL_SDATA4, heap_personality
	mov %rax, -16(%rsp)
	mov heap_mark@gottpoff(%rip), %rax
	cmpl $HEAP_MARK_IN_ALLOCATOR, %fs:(%rax)
	je 1f
	mov -16(%rsp), %rax
	lea -8(%rsp), %rsp
	.cfi_def_cfa_offset 16
	push %rbp
	.cfi_def_cfa_offset 24
	.cfi_offset rbp, -24
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	and $-16, %rsp
	push %rax
	push %r10
	push %r9
	push %r8
	push %rcx
	push %rdx
	push %rsi
	push %rdi
	mov %rsp, %rdi
	mov %r11, %rsi
	mov %rbp, %rdx
	call heap_call
	pop %rdi
	pop %rsi
	pop %rdx
	pop %rcx
	pop %r8
	pop %r9
	pop %r10
	pop %rax
	leave
	.cfi_def_cfa rsp, 16
	.cfi_restore rbp
	pop %r11
	.cfi_def_cfa_offset 8
	ret

	/* The allocator calls itself, as realloc() does malloc(): on to the hook's body. */
1:	movslq (%r11), %rax
	lea 4(%r11, %rax), %rax
	mov %rax, -24(%rsp)
	mov -16(%rsp), %rax
	mov -8(%rsp), %r11
	jmp *-24(%rsp)
END arch_allocator_entry
