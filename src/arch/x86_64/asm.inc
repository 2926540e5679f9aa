/* asm.inc: brackets for the routines of the runtime. */

/* How a frame table points to a personality routine. */
#define PCREL_SDATA4 0x1b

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
