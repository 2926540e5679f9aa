// Packs functions of one to four bytes against each other with no padding, followed by a longer
// one. A five-byte patch on any of the short ones overwrites its neighbour.
//
// calls: nothing=1000 zero=1000 successor=1000 hop=1000 roomy=2000 drive=1000
// may-skip: nothing zero successor hop roomy
#include "hazard.h"

void nothing(void);
int zero(void), successor(int x), hop(int x), roomy(int x);

// clang-format off
__asm__(ASM_BEGIN(nothing) "ret\n" ASM_END(nothing)
	ASM_BEGIN(zero) "xor %eax, %eax\n ret\n" ASM_END(zero)
	ASM_BEGIN(hop) "jmp .Lroomy\n" ASM_END(hop)
	ASM_BEGIN(successor) "lea 1(%rdi), %eax\n ret\n" ASM_END(successor)
	".pushsection .text\n.Lroomy:\n.popsection\n"
	ASM_BEGIN(roomy) "mov $5000, %eax\n add %edi, %eax\n ret\n" ASM_END(roomy));
// clang-format on

TRACED void drive(int x)
{
	nothing();
	CHECK(zero() == 0);
	CHECK(successor(x) == x + 1);
	CHECK(hop(x) == x + 5000);
	CHECK(roomy(-x) == 5000 - x);
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		drive(i);
	puts("neighbours unharmed");
}
