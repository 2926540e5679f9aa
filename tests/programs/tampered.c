// Changes its own code before any constructor has run, and so before it is patched: it rewrites
// one function, or with -DUNMAP takes a page of code away.
#include <sys/mman.h>
#include <sys/syscall.h>

#include "hazard.h"

int answer(void);
extern char spare_page[];

__asm__(ASM_BEGIN(answer) "mov $1, %eax\n ret\n" ASM_END(answer));
__asm__(".pushsection .text\n.balign 4096\nspare_page: .fill 4096, 1, 0xcc\n.popsection\n");

TRACED int untouched(void)
{
	BARRIER();
	return 7;
}

/* libc cannot be called yet. */
static void change_page(long call, const void *address, long protection)
{
	__asm__ volatile("syscall"
	                 : "+a"(call)
	                 : "D"((long)address & -4096L), "S"(4096L), "d"(protection)
	                 : "rcx", "r11", "memory");
}

__attribute__((used)) static int (*tamper(void))(void)
{
	volatile char *operand = (char *)answer + 1;

#ifdef UNMAP
	change_page(SYS_munmap, spare_page, 0);
#endif
	change_page(SYS_mprotect, (char *)operand, PROT_READ | PROT_WRITE | PROT_EXEC);
	*operand = 42;
	return untouched;
}

int resolved(void) __attribute__((ifunc("tamper")));

int main(void)
{
	printf("%d %d\n", answer(), resolved());
}
