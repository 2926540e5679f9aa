/* The probes of a session that aggregates: as those of probes.S, but the event goes to a meter. */
#include "arch/x86_64/probes.inc"

/* As CALL_C, for code that does not need the stack aligned, as none without vectors does. */
.macro CALL_QUICKLY function
	mov %r8, -64(%rsp)
	mov %r9, -72(%rsp)
	mov %r10, -80(%rsp)
	mov %r11, -88(%rsp)
	lea -RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset RED_ZONE
	call \function
	lea RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -RED_ZONE
	mov -64(%rsp), %r8
	mov -72(%rsp), %r9
	mov -80(%rsp), %r10
	mov -88(%rsp), %r11
.endm

/* rsi = a hash of the registers that every call preserves. */
.macro OWNER
	mov %rbx, %rsi
	.irp register, rbp, r12, r13, r14, r15
	rol $11, %rsi
	xor %\register, %rsi
	.endr
.endm

BEGIN enter_meter
	SAVE
	FIND_SLOT 1f
	OWNER
	CALL_QUICKLY meters_enter
	RESTORE
	jmp *ONWARD
1:	NEXT_SLOT
END enter_meter

BEGIN leave_meter
	.cfi_def_cfa_offset 16
	SAVE
	mov (%rsp), %eax
	WORD 8
	OWNER
	CALL_QUICKLY meters_leave
	RESTORE
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
	ret
END leave_meter

	.section .data.rel.ro, "aw"
	.p2align 3
	HIDDEN arch_meter_probes
	.quad enter_meter, leave_meter
