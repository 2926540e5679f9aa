// Hand-written functions pop their own arguments, pass values in the carry flag, run on a
// misaligned stack and read data placed after the call. Exposes probes that assume the C
// convention.
//
// calls: pops_argument=1000 adds_carry=1000 sets_carry=1000 reads_inline=1000 drive=1000
// may-skip: reads_inline
#include "hazard.h"

long drive(long x);

// clang-format off
__asm__(ASM_BEGIN(pops_argument)
	"   mov 8(%rsp), %rax\n"
	"   ret $8\n"
	ASM_END(pops_argument)
	ASM_BEGIN(sets_carry)
	"   lea 1000(%rax), %rax\n"
	"   stc\n"
	"   ret\n"
	ASM_END(sets_carry)
	ASM_BEGIN(adds_carry)
	"   adc $2000, %rax\n"
	"   ret\n"
	ASM_END(adds_carry)
	ASM_BEGIN(reads_inline)
	"   mov (%rsp), %rdx\n"
	"   movslq 1(%rdx), %rdx\n"
	"   add %rdx, %rax\n"
	"   addq $5, (%rsp)\n"
	"   ret\n"
	ASM_END(reads_inline)
	ASM_BEGIN(drive)
	"   lea 10000(%rdi), %rdi\n"
	"   push %rdi\n"
	"   .cfi_adjust_cfa_offset 8\n"
	"   call pops_argument\n"
	"   .cfi_adjust_cfa_offset -8\n"
	"   call sets_carry\n"
	"   call adds_carry\n"
	"   call reads_inline\n"
	"   mov $40000, %eax\n" /* never run: its operand is the data */
	"   ret\n"
	ASM_END(drive));
// clang-format on

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(drive(i) == i + 53001);
	puts("conventions kept");
}
