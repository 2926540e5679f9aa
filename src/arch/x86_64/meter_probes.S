/* The probes of a session that aggregates: as those of probes.S, but the event goes to a meter. */
#include "arch/x86_64/probes.inc"

BEGIN enter_meter
	SAVE
	FIND_SLOT 1f
	CALL_C meters_enter
	RESTORE
	jmp *ONWARD
1:	NEXT_SLOT
END enter_meter

BEGIN leave_meter
	.cfi_def_cfa_offset 16
	SAVE
	mov (%rsp), %eax
	WORD 8
	CALL_C meters_leave
	RESTORE
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
	ret
END leave_meter

	.section .data.rel.ro, "aw"
	.p2align 3
	HIDDEN arch_meter_probes
	.quad enter_meter, leave_meter
