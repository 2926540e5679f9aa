// Loops branch back into the first five bytes: directly, through a register, and to the very first
// byte. The first two land inside a patch; the third turns one entry into one per iteration.
//
// calls: triangle=500 indirect=500 last_node=500 drive=500
// may-skip: triangle indirect last_node
#include "hazard.h"

struct node {
	struct node *next;
};

int triangle(int n), indirect(int n);
struct node *last_node(struct node *from);

// clang-format off
__asm__(ASM_BEGIN(triangle)
	"   xor %eax, %eax\n"
	"1: add %edi, %eax\n"
	"   dec %edi\n"
	"   jnz 1b\n"
	"   ret\n"
	ASM_END(triangle)
	ASM_BEGIN(indirect)
	"   xor %eax, %eax\n"
	"1: add $3, %eax\n"
	"   dec %edi\n"
	"   jz 2f\n"
	"   lea 1b(%rip), %rcx\n"
	"   jmp *%rcx\n"
	"2: ret\n"
	ASM_END(indirect)
	ASM_BEGIN(last_node)
	"1: mov %rdi, %rax\n"
	"   mov (%rdi), %rdi\n"
	"   test %rdi, %rdi\n"
	"   jnz 1b\n"
	"   ret\n"
	ASM_END(last_node));
// clang-format on

static struct node chain[4] = { { chain + 1 }, { chain + 2 }, { chain + 3 }, { NULL } };

TRACED void drive(int n)
{
	CHECK(triangle(n) == n * (n + 1) / 2);
	CHECK(indirect(n) == 3 * n);
	CHECK(last_node(chain) == chain + 3);
}

int main(void)
{
	for (int i = 0; i < 500; i++)
		drive(1 + i % 20);
	puts("loops ran their course");
}
