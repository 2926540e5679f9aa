/* USDT probes in awkward places, with notes as <sys/sdt.h> writes them. */
#include <stdint.h>
#include <stdio.h>

#define PROBE(name, semaphore, arguments)                                                          \
	"990: nop\n"                                                                               \
	".pushsection .note.stapsdt, \"?\", @note\n"                                               \
	".balign 4\n"                                                                              \
	".long 8, 992f - 991f, 3\n"                                                                \
	".asciz \"stapsdt\"\n"                                                                     \
	"991: .quad 990b, 0, " semaphore "\n"                                                      \
	".asciz \"odd\", \"" name "\", \"" arguments "\"\n"                                        \
	"992: .balign 4\n"                                                                         \
	".popsection\n"

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                \
	        ".cfi_startproc\n" body ".cfi_endproc\n.size " #name ", . - " #name "\n")

__attribute__((section(".probes"), used)) volatile unsigned short watched;
__attribute__((used)) int table[4] = { 10, -20, 30, 40 };

/* The red zone, the carry flag and the scratch registers must all come through. */
long keeps_state(long a, long b);
FUNCTION(keeps_state, "mov %rdi, -8(%rsp)\n movq $1000, -128(%rsp)\n mov $70000, %r11d\n"
                      "mov $0x1234, %eax\n cmp %rsi, %rdi\n"                            //
         PROBE("state", "watched", "-8@-8(%rsp) 1@%ah -4@$-7 -4@4+table(%rip) -1@%sil") //
         "adc -8(%rsp), %rax\n add -128(%rsp), %rax\n add %r11, %rax\n ret\n");

/* Two in a row, the first at the entry. The pointer may be a bad one. */
void first_bytes(const int *array, long index, const char *text);
FUNCTION(first_bytes, PROBE("first", "0", "-4@(%rdi,%rsi,4) 8@%rdx") PROBE("second", "0", "") //
         "mov $1, %eax\n ret\n");

/* A jump's target follows the nop, so only the instructions before it can make room. */
long before_label(long count);
FUNCTION(before_label, "mov $0, %eax\n 1: test $1, %edi\n jz 2f\n add %rdi, %rax\n inc %rax\n" //
         PROBE("loop", "0", "8@%rdi") "2: dec %rdi\n jnz 1b\n ret\n");

long hemmed_in(long count);
FUNCTION(hemmed_in, "mov $0, %eax\n jmp 2f\n 1:" PROBE("hemmed", "0", "") //
         "2: inc %rax\n dec %rdi\n jnz 1b\n" PROBE("vector", "0", "8f@%xmm0") "ret\n");

/* Only a short jump follows the nop, and then the padding. */
long last_bytes(long count);
__asm__(".text\n.p2align 4");
FUNCTION(last_bytes, "mov %edi, %eax\n test %edi, %edi\n jnz 2f\n 1: inc %eax\n ret\n 2:" //
         PROBE("last", "0", "8@%rdi") "jmp 1b\n");
__asm__(".p2align 4");
FUNCTION(after_padding, "mov $1, %eax\n ret\n");

int main(void)
{
	first_bytes(table, 2, "text");
	first_bytes((const int *)8, 0, (const char *)16);
	printf("%ld\n", keeps_state(5, -1));
	printf("%ld %ld\n", before_label(4), hemmed_in(3));
	printf("%ld\n", last_bytes(0) + last_bytes(9));
	fprintf(stderr, "semaphore %d\n", watched);
	return 0;
}
