// One function jumps two bytes into another, and a third falls through into the next without a
// jump, as hand-written string routines do. Looking only inside the patched function misses both.
//
// calls: scale=300 scale_by_ten=300 negated_sum=300 plain_sum=600 drive=300
// may-skip: scale scale_by_ten negated_sum plain_sum
#include "hazard.h"

int scale(int x, int factor), scale_by_ten(int x);
int negated_sum(int a, int b), plain_sum(int a, int b);

// clang-format off
__asm__(ASM_BEGIN(scale)
	"   mov %esi, %eax\n"
	".Lfactor_in_eax:\n"
	"   imul %edi, %eax\n"
	"   add $1000, %eax\n"
	"   ret\n"
	ASM_END(scale)
	ASM_BEGIN(negated_sum)
	"   neg %edi\n"
	"   neg %esi\n"
	ASM_END(negated_sum)
	ASM_BEGIN(plain_sum)
	"   lea 2000(%rdi, %rsi), %eax\n"
	"   ret\n"
	ASM_END(plain_sum)
	ASM_BEGIN(scale_by_ten)
	"   mov $10, %eax\n"
	"   jmp .Lfactor_in_eax\n"
	ASM_END(scale_by_ten));
// clang-format on

TRACED void drive(int x)
{
	CHECK(scale(x, 7) == 7 * x + 1000);
	CHECK(scale_by_ten(x) == 10 * x + 1000);
	CHECK(plain_sum(x, 5) == 2005 + x);
	CHECK(negated_sum(x, 5) == 1995 - x);
}

int main(void)
{
	for (int i = 0; i < 300; i++)
		drive(i);
	puts("both doors work");
}
