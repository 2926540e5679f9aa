// Functions begin with instructions whose meaning depends on their address: rip-relative operands
// (one followed by an immediate), a call, short branches and a jump. Each must be rewritten if
// moved.
//
// calls: rip_load=400 rip_store=400 calls_first=400 branches=400 counts_down=400 jumps=400
// calls: target=1000
// may-skip: rip_load rip_store calls_first branches counts_down jumps
#include "hazard.h"

__attribute__((used)) int cell;

int rip_load(void), calls_first(int x), branches(int x), jumps(int x);
int counts_down(long, long, long, long rcx);
void rip_store(void);

TRACED int target(int x)
{
	OPAQUE(x);
	return x + 100;
}

// clang-format off
__asm__(ASM_BEGIN(rip_load) "mov cell(%rip), %eax\n ret\n" ASM_END(rip_load)
	ASM_BEGIN(rip_store) "addl $0x10001, cell(%rip)\n ret\n" ASM_END(rip_store)
	ASM_BEGIN(calls_first)
	"   push %rbx\n .cfi_adjust_cfa_offset 8\n .cfi_offset rbx, -16\n"
	"   call target\n"
	"   pop %rbx\n .cfi_adjust_cfa_offset -8\n .cfi_restore rbx\n"
	"   neg %eax\n"
	"   ret\n"
	ASM_END(calls_first)
	ASM_BEGIN(branches)
	"   test %edi, %edi\n"
	"   jz 1f\n"
	"   jmp target\n"
	"1: mov $-1, %eax\n"
	"   ret\n"
	ASM_END(branches)
	ASM_BEGIN(counts_down)
	"   jrcxz 1f\n"
	"   lea -1(%rcx), %eax\n"
	"   ret\n"
	"1: mov $77, %eax\n"
	"   ret\n"
	ASM_END(counts_down)
	ASM_BEGIN(jumps) ".byte 0xe9\n .long target - . - 4\n" ASM_END(jumps));
// clang-format on

int main(void)
{
	for (int i = 0; i < 400; i++) {
		rip_store();
		CHECK(rip_load() == (i + 1) * 0x10001);
		CHECK(calls_first(i) == -i - 100);
		CHECK(branches(i % 2) == (i % 2 ? 101 : -1));
		CHECK(counts_down(0, 0, 0, i % 3) == (i % 3 ? i % 3 - 1 : 77));
		CHECK(jumps(i) == i + 100);
	}
	printf("cell %#x\n", cell);
}
