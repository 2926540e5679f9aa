// A non-PIE, eagerly bound program without a PLT calls a traced function from generated code.
// Exposes assumptions about load address or writable GOT, and callers with no file or unwind data.
//
// flags: -fno-pie -no-pie -fno-plt -Wl,-z,now,-z,relro
// calls: make_cell=1000
// allocs: make_cell=1000
// leaks: make_cell=0
#include "hazard.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

TRACED long *make_cell(long value)
{
	long *cell = malloc(sizeof *cell);
	CHECK(cell);
	*cell = value;
	return cell;
}

int main(void)
{
	unsigned char code[] = {
		0x55,                   // push %rbp
		0x48, 0x89, 0xfd,       // mov %rdi, %rbp (not a frame pointer)
		0xb8, 0,    0,    0, 0, // mov $make_cell, %eax
		0xff, 0xd0,             // call *%rax
		0x48, 0x01, 0x28,       // add %rbp, (%rax)
		0x5d,                   // pop %rbp
		0xc3,                   // ret
	};
	uint32_t target = (uint32_t)(uintptr_t)make_cell;
	CHECK(target == (uintptr_t)make_cell);
	memcpy(code + 5, &target, sizeof target);

	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(page != MAP_FAILED);
	memcpy(page, code, sizeof code);
	CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
	long *(*doubled)(long) = (long *(*)(long))page;
	for (long i = 0; i < 1000; i++) {
		long *cell = doubled(i);
		CHECK(*cell == 2 * i);
		free(cell);
	}
	puts("generated code made 1000 calls");
	return 0;
}
