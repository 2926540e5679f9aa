// One function for each way in which a site is hard to find, or impossible.
// calls: padded=100 by_island=100 leaf_loop=100 recurs=300 no_tables=100 fenced=100
// calls: peeks=100 passes_on=100
#include "hazard.h"

#define FUNCTION(name, code) ASM_BEGIN(name) code ASM_END(name)
#define IN_TEXT(code) ".pushsection .text\n" code ".popsection\n"
#define PUSH "push %rbx\n .cfi_adjust_cfa_offset 8\n"
#define POP "pop %rbx\n .cfi_adjust_cfa_offset -8\n"
/* Puts any padding out of a short jump's reach. */
#define WALL(name) FUNCTION(name, ".fill 160, 1, 0x99\n ret\n")
#define PADDING IN_TEXT(".fill 8, 1, 0x90\n")

int padded(void), by_island(void), cramped(void), leaf_loop(int n), recurs(int n);
int entered(int x), enters(void), tabled(long index), calls_early(int (*callee)(void));
int loop_with_call(int n), holds_data(void), no_tables(int x), fenced(int x);
void *peeks(void), *peeks_cramped(void), *passes_on(void);

/* clang-format off */
__asm__(WALL(wall_0) FUNCTION(padded, "xor %eax, %eax\n ret\n") PADDING
	WALL(wall_1) FUNCTION(by_island, "xor %eax, %eax\n ret\n")
	FUNCTION(fenced, "lock orq $0, (%rsp)\n mov %edi, %eax\n ret\n") PADDING
	WALL(wall_2) FUNCTION(cramped, "xor %eax, %eax\n ret\n")
	FUNCTION(leaf_loop, "xor %eax, %eax\n 1: add %edi, %eax\n dec %edi\n jnz 1b\n ret\n")
	FUNCTION(recurs, PUSH "lea -1(%rdi), %eax\n mov %eax, %edi\n" POP
			 "test %eax, %eax\n jz 1f\n" PUSH POP "jmp recurs\n 1: ret\n")
	FUNCTION(entered, "mov %edi, %eax\n .Lside: add $1000, %eax\n ret\n")
	FUNCTION(enters, "mov $1, %eax\n jmp .Lside\n")
	FUNCTION(tabled, "xor %eax, %eax\n .Lagain: inc %eax\n dec %rdi\n js 1f\n"
			 "lea .Ltable(%rip), %rdx\n movslq (%rdx), %rcx\n add %rdx, %rcx\n"
			 "jmp *%rcx\n 1: ret\n"
			 ".pushsection .rodata\n .Ltable: .long .Lagain - .Ltable\n .popsection\n")
	FUNCTION(calls_early, PUSH "call *%rdi\n" POP "ret\n")
	FUNCTION(loop_with_call, PUSH "1: mov %edi, %ebx\n call cramped\n lea -1(%rbx), %edi\n"
				 "test %edi, %edi\n jnz 1b\n" POP "ret\n")
	FUNCTION(holds_data, "mov $7, %eax\n ret\n .byte 0x06\n")
	FUNCTION(peeks, "mov (%rsp), %rax\n ret\n")
	FUNCTION(peeks_cramped, "pop %rax\n .cfi_adjust_cfa_offset -8\n jmp *%rax\n")
	FUNCTION(passes_on, "mov $0, %eax\n jmp peeks_cramped\n")
	IN_TEXT(".globl no_tables\n .type no_tables, @function\n no_tables:\n"
		"push %rbx\n lea 1000(%rdi), %eax\n pop %rbx\n ret\n"
		".size no_tables, . - no_tables\n")
	WALL(wall_3));
/* clang-format on */

static int is_in_main(const char *address);

int main(void)
{
	for (int i = 0; i < 100; i++) {
		CHECK(padded() + by_island() + cramped() + calls_early(cramped) == 0);
		CHECK(leaf_loop(10) == 55 && recurs(3) == 0 && loop_with_call(3) == 0);
		CHECK(entered(i) == 1000 + i && enters() == 1001 && tabled(4) == 5);
		CHECK(holds_data() == 7 && no_tables(i) == 1000 + i && fenced(i) == i);
		CHECK(is_in_main(peeks()) && is_in_main(passes_on()));
	}
	puts("all forms ran");
}

static int is_in_main(const char *address)
{
	return address > (char *)main && address < (char *)main + 2048;
}
