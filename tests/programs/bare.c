// Exits with status 0 and needs no libc, so it builds for 32 bits without their libraries.
//
// flags: -nostdlib -fno-stack-protector
void _start(void)
{
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
