/* probes.inc: the pieces that all probes are made of. probes.S says how they work. */
#include "arch/x86_64/asm.inc"
#include "arch/x86_64/layout.h"
#include "protocol/event.h"

#define PROBE_ID -8(%rsp)
#define FLAGS -4(%rsp)
#define ONWARD -56(%rsp)

.macro SAVE
	mov %rax, -16(%rsp)
	mov %rcx, -24(%rsp)
	mov %rdx, -32(%rsp)
	mov %rsi, -40(%rsp)
	mov %rdi, -48(%rsp)
	lahf
	seto %al
	mov %eax, FLAGS
.endm

.macro RESTORE
	mov FLAGS, %eax
	add $0x7f, %al
	sahf
	mov -16(%rsp), %rax
	mov -24(%rsp), %rcx
	mov -32(%rsp), %rdx
	mov -40(%rsp), %rsi
	mov -48(%rsp), %rdi
.endm

/* Calls C from between SAVE and RESTORE. */
.macro CALL_C function
	lea \function(%rip), %rax
	lea -RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset RED_ZONE
	call call_keeping_registers
	lea RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -RED_ZONE
.endm

/* rdi = the event word for the return address at `at`(%rsp) and the tag in eax. */
.macro WORD at
	lea \at(%rsp), %rdi
	shr $3, %rdi
	shl $EVENT_VALUE_SHIFT, %rdi
	or %rax, %rdi
.endm

/*
 * After SAVE: sets ONWARD, and rdi to the word of the entry event. At `other`, where it goes for a
 * slot of another call, there must be a NEXT_SLOT.
 */
.macro FIND_SLOT other
	mov (%rsp), %rdx
	mov PROBE_ID, %eax
	mov %edx, %ecx
	shr $SLOT_HASH_SHIFT, %ecx
	add %eax, %ecx
	and $SLOT_BUCKETS - 1, %ecx
	lea slot_buckets(%rip), %rsi
	mov (%rsi, %rcx, 4), %ecx
	lea arch_thunks + THUNK_TO_SLOT(%rip), %rsi
9:	cmp SLOT_RETURN(%rsi, %rcx), %rdx
	jne \other
	cmp SLOT_PROBE(%rsi, %rcx), %eax
	jne \other

	mov SLOT_TAG(%rsi, %rcx), %eax
	lea -THUNK_TO_SLOT(%rsi, %rcx), %rdx
	test $(1 << EVENT_KIND_BITS) - 1, %al
	cmovne SLOT_TARGET(%rsi, %rcx), %rdx
	mov %rdx, ONWARD
	WORD 0
.endm

.macro NEXT_SLOT
	test %ecx, %ecx
	jz enter_saved
	mov SLOT_NEXT(%rsi, %rcx), %ecx
	jmp 9b
.endm
