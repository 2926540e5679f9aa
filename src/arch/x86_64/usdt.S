/*
 * The gate of USDT probes, which lie in mid-function: it keeps every register and the flags.
 * The stub that emit_usdt() writes has stepped over the red zone, pushed the address after the
 * probe's nop and called this. The nop that it returns to holds the distance to its record.
 */
#include "arch/x86_64/asm.inc"
#include "arch/x86_64/layout.h"

/* By DWARF number, up to the program counter, and then the flags. */
#define SAVED(number) (8 * (number))(%rsp)
#define FLAGS 17
#define FRAME (8 * 18)
#define CALLER_SP (FRAME + 16 + RED_ZONE)

.macro CLOBBERED operation
	\operation rax, 0
	\operation rdx, 1
	\operation rcx, 2
	\operation rbx, 3
	\operation rsi, 4
	\operation rdi, 5
	.irp number, 8, 9, 10, 11
	\operation r\number, \number
	.endr
.endm

.macro STORE register, number
	mov %\register, SAVED(\number)
.endm

.macro LOAD register, number
	mov SAVED(\number), %\register
.endm

BEGIN arch_usdt_gate
	/* To an unwinder, the function called this itself. */
	.cfi_def_cfa_offset CALLER_SP - FRAME
	.cfi_offset rip, -8 - RED_ZONE
	lea -FRAME(%rsp), %rsp
	.cfi_adjust_cfa_offset FRAME
	CLOBBERED STORE
	.cfi_rel_offset rbx, 8 * 3
	STORE rbp, 6
	.irp number, 12, 13, 14, 15
	STORE r\number, \number
	.endr
	lahf
	seto %al
	STORE rax, FLAGS
	lea CALLER_SP(%rsp), %rax
	STORE rax, 7
	mov FRAME + 8(%rsp), %rax
	STORE rax, 16

	mov FRAME(%rsp), %rdi
	movslq USDT_NOP_SIZE - 4(%rdi), %rax
	lea USDT_NOP_SIZE(%rdi, %rax), %rdi
	mov %rsp, %rsi
	mov %rsp, %rbx
	.cfi_def_cfa_register rbx
	and $-16, %rsp
	call usdt_fire
	mov %rbx, %rsp
	.cfi_def_cfa_register rsp

	LOAD rax, FLAGS
	add $0x7f, %al
	sahf
	CLOBBERED LOAD
	.cfi_restore rbx
	lea FRAME(%rsp), %rsp
	.cfi_adjust_cfa_offset -FRAME
	ret
END arch_usdt_gate
