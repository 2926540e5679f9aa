/*
 * The probes. A stub jumps to `enter`, which finds the slot for this caller and function, writes an
 * event and jumps to the slot's thunk. When the function returns, the thunk jumps to `leave`.
 *
 * Both keep their scratch below the stack pointer, which is free between calls and safe from
 * signals. Whatever is not the common case they leave to C: see runtime/hot.h.
 */
#include "arch/x86_64/probes.inc"

#define RSEQ_CS 8

/* Takes a line back from the recorder's core before it is needed. */
#define PREFETCH_DISTANCE 2048

/* The runtime's C uses general registers only, so these are all that SAVE leaves at risk. */
BEGIN call_keeping_registers
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	and $-16, %rsp
	push %r8
	push %r9
	push %r10
	push %r11
	call *%rax
	pop %r11
	pop %r10
	pop %r9
	pop %r8
	leave
	.cfi_def_cfa rsp, 8
	.cfi_restore rbp
	ret
END call_keeping_registers

/* Copies r9 bytes from r8 to just after the event at rsi + rcx, and advances rcx by as many. */
.macro COPY_PAYLOAD
	xor %r10d, %r10d
	jmp 8f
7:	mov (%r8, %r10), %rax
	mov 8(%r8, %r10), %r11
	add $EVENT_SIZE, %ecx
	add $EVENT_SIZE, %r10
	mov %rax, (%rsi, %rcx)
	mov %r11, 8(%rsi, %rcx)
8:	cmp %r9, %r10
	jb 7b
.endm

/*
 * Appends the word in rdi to this thread's chunk, or jumps to `full`. It is a restartable sequence:
 * the kernel sends a thread that is interrupted before the last store to ABORT, so a signal
 * handler never meets half an event, even if it does not return.
 */
.macro COMMIT name, clock, full
	lea .L\name\()_section(%rip), %rax
	mov rseq_offset(%rip), %rcx
	mov %rax, %fs:RSEQ_CS(%rcx)
.L\name\()_start:
	mov cursor@gottpoff(%rip), %rsi
	mov process(%rip), %eax
	cmp %fs:CURSOR_GENERATION(%rsi), %eax
	jne \full
	mov %fs:CURSOR_CHUNK(%rsi), %rsi
	movzwl CHUNK_USED(%rsi), %ecx
	.ifc \clock, given
	lea (%rcx, %r9), %eax
	cmp CHUNK_LIMIT(%rsi), %eax
	.else
	cmp CHUNK_LIMIT(%rsi), %ecx
	.endif
	jae \full
	mov %rdi, 8(%rsi, %rcx)
	prefetchw PREFETCH_DISTANCE(%rsi, %rcx)
	.ifc \clock, counter
	rdtsc
	mov %eax, (%rsi, %rcx)
	mov %edx, 4(%rsi, %rcx)
	.endif
	.ifc \clock, tick
	mov tick_word(%rip), %rax
	mov (%rax), %rax
	mov %rax, (%rsi, %rcx)
	.endif
	.ifc \clock, given
	mov %rdx, (%rsi, %rcx)
	COPY_PAYLOAD
	.endif
	add $EVENT_SIZE, %ecx
	mov %ecx, CHUNK_USED(%rsi)
.L\name\()_committed:

	.pushsection .data.rel.ro, "aw"
	.p2align 5
.L\name\()_section:
	.long 0, 0
	.quad .L\name\()_start, .L\name\()_committed - .L\name\()_start, .L\name\()_abort
	.popsection
.endm

/* Not back to the start: a thread that is being single-stepped would never get through. */
.macro ABORT name, onward
	.byte 0x0f, 0xb9, 0x3d /* ud1, whose operand is the signature that the kernel looks for */
	.long RSEQ_SIGNATURE
.L\name\()_abort:
	jmp \onward
.endm

.macro ENTER clock
BEGIN enter_\clock
	SAVE
	FIND_SLOT 3f
	COMMIT enter_\clock, \clock, 4f
2:	RESTORE
	jmp *ONWARD

3:	NEXT_SLOT
4:	CALL_C writer_overflow
	jmp 2b
	ABORT enter_\clock, 4b
END enter_\clock
.endm

/* The thunk has pushed the real return address, and then the slot's tag. */
.macro LEAVE clock
BEGIN leave_\clock
	.cfi_def_cfa_offset 16
	SAVE
	mov (%rsp), %eax
	or $EVENT_EXIT, %eax
	WORD 8
	.ifc \clock, general
	CALL_C writer_emit
	.else
	COMMIT leave_\clock, \clock, 2f
	.endif
1:	RESTORE
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
	ret

	.ifnc \clock, general
	.cfi_def_cfa_offset 16
2:	CALL_C writer_overflow
	jmp 1b
	ABORT leave_\clock, 2b
	.endif
END leave_\clock

	.section .data.rel.ro, "aw"
	.p2align 3
	HIDDEN arch_\clock\()_probes
	.quad enter_\clock, leave_\clock
.endm

	ENTER counter
	LEAVE counter
	ENTER tick
	LEAVE tick
	LEAVE general

BEGIN enter_general
	SAVE
	HIDDEN enter_saved
	mov %rsp, %rdi
	mov PROBE_ID, %esi
	CALL_C slots_enter
	mov %rax, ONWARD
	RESTORE
	jmp *ONWARD
END enter_general

BEGIN arch_commit
	mov %rdx, %r8
	mov %rcx, %r9
	mov %rdi, %rdx
	mov %rsi, %rdi
	COMMIT given, given, 1f
	mov $1, %eax
	ret
1:	xor %eax, %eax
	ret
	ABORT given, 1b
END arch_commit

BEGIN arch_probed_function
	movl $CALIBRATION_PROBE, PROBE_ID
	jmp *probes(%rip)
END arch_probed_function

BEGIN arch_empty_function
	HIDDEN arch_function_entry
	ret
END arch_empty_function
