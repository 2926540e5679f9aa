/* COUNT distinct functions that each leak a block. A compiler would take minutes over as many. */
.macro another
	.pushsection .text.leaves, "ax"
	.type f\@, @function
f\@:	.cfi_startproc
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	mov $24, %edi
	call malloc@PLT
	add $8, %rsp
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size f\@, . - f\@
	.popsection
	call f\@
.endm

	.text
	.globl main, call_all
	.type call_all, @function
main:
call_all:
	.cfi_startproc
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	.rept COUNT
	another
	.endr
	add $8, %rsp
	.cfi_adjust_cfa_offset -8
	xor %eax, %eax
	ret
	.cfi_endproc
	.size call_all, . - call_all

	.section .note.GNU-stack, "", @progbits
