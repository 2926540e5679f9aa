/*
 * Room for the thunks and their slots, and the frame tables that lead an unwinder from a thunk to
 * the real caller. The room lies inside this library so that every unwinder finds those tables.
 * arch_write_thunk() fills it as needed:
 *
 *	offset	instruction			the caller's stack pointer
 *	0	lea 8(%rsp), %rsp		rsp + 8
 *	5	call *slot.target(%rip)		rsp
 *	11	push slot.return(%rip)		rsp
 *	17	push slot.tag(%rip)		rsp + 8
 *	23	jmp leave			rsp + 16
 */
#include "arch/x86_64/asm.inc"
#include "arch/x86_64/layout.h"

#define CFA_def_cfa_expression 0x0f
#define CFA_expression 0x10
#define CFA_val_expression 0x16
#define OP_const1s 0x09
#define OP_const4u 0x0c
#define OP_and 0x1a
#define OP_plus 0x22
#define OP_shl 0x24
#define OP_ge 0x2a
#define OP_lt 0x2d
#define OP_lit(n) (0x30 + (n))
#define OP_breg(n) (0x70 + (n))
#define RSP 7
#define RIP 16
#define INDIRECT 0x80

#define OFFSET_IS(comparison, n) OP_breg(RIP), 0, OP_lit(SLOT_SIZE - 1), OP_and, OP_lit(n), comparison

/* Its length, then the expression. */
#define CALLER_SP_PLUS(skew)                                                                       \
	25, OFFSET_IS(OP_lt, 5), OFFSET_IS(OP_ge, 17), OP_plus, OFFSET_IS(OP_ge, 23), OP_plus,     \
		OP_lit(3), OP_shl, OP_breg(RSP), skew, OP_plus

#define BYTE(value, n) (((value) >> (8 * (n))) & 0xff)
#define ADDRESS_OF_SLOT                                                                            \
	11, OP_breg(RIP), 0, OP_const1s, (-SLOT_SIZE & 0xff), OP_and, OP_const4u,                  \
		BYTE(THUNK_TO_SLOT, 0), BYTE(THUNK_TO_SLOT, 1), BYTE(THUNK_TO_SLOT, 2),            \
		BYTE(THUNK_TO_SLOT, 3), OP_plus

.macro BANK name, skew
	.type \name, @function
\name:
	.cfi_startproc
#ifndef IN_LIBRARY
	.if \skew
	.cfi_personality INDIRECT | PCREL_SDATA4, arch_skewed_personality
	.else
	.cfi_personality PCREL_SDATA4, jumps_personality
	.endif
#endif
	.cfi_escape CFA_def_cfa_expression, CALLER_SP_PLUS(\skew)
	.cfi_escape CFA_expression, RIP, ADDRESS_OF_SLOT
	.if \skew
	.cfi_escape CFA_val_expression, RSP, CALLER_SP_PLUS(0)
	.endif
	.skip BANK_SIZE
	.cfi_endproc
	.size \name, BANK_SIZE
.endm

#ifndef IN_LIBRARY
	.data
	.p2align 3
	HIDDEN arch_skewed_personality
	.quad jumps_personality
#endif

	.bss
	.p2align 12
	HIDDEN arch_thunks
	BANK probewire_return_thunks, 0
	BANK probewire_return_thunks_skewed, 1
	.skip THUNK_TO_SLOT
