/* asm.inc: brackets for the routines of the runtime. */

.macro HIDDEN name
	.globl \name
	.hidden \name
\name:
.endm

.macro BEGIN name
	.text
	.p2align 6
	.type \name, @function
	HIDDEN \name
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

	.section .note.GNU-stack, "", @progbits
