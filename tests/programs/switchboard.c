// A server with a tracepoint, a marker, a USDT probe and a key. Each line of input fires them all.
#include <probewire/probewire.h>

#include "hazard.h"

enum colour {
	RED,
	BLUE,
};

PWIRE_ENUM(enum colour, RED, BLUE);
PWIRE_TRACEPOINT(board, call, (enum colour, colour));
PWIRE_KEY(board, key);

__attribute__((section(".probes"), used)) volatile unsigned short is_ringing;

/* The key's nop is among the first five bytes. */
TRACED int is_keyed(void)
{
	if (pwire_key_is_on(board, key))
		return 1;
	return 0;
}

TRACED void ring(long number)
{
	__asm__ volatile("990: nop\n.nops 8\n"
	                 ".pushsection .note.stapsdt, \"?\", @note\n.balign 4\n"
	                 ".long 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n"
	                 "991: .quad 990b, 0, is_ringing\n"
	                 ".asciz \"line\", \"ring\", \"-8@%0\"\n"
	                 "992: .balign 4\n.popsection"
	                 :
	                 : "r"(number));
}

int main(void)
{
	char line[32];

	setlinebuf(stdout);
	printf("pid %d\n", getpid());
	while (fgets(line, sizeof(line), stdin)) {
		if (*line == 'o' && pwire_key_set(board, key, line[1] == 'n'))
			return 1;
		pwire_trace(board, call, BLUE);
		pwire_mark(board, note, "%d", 7);
		ring(9);
		printf("semaphore %d, key %d\n", is_ringing, is_keyed());
	}
}
