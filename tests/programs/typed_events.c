/* One event of every kind, with every type of field. It is C and C++. */
#include <errno.h>
#include <limits.h>
#include <probewire/probewire.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum color {
	RED,
	GREEN = -5,
	BLUE = 70000
};

PWIRE_ENUM(enum color, RED, GREEN, BLUE);
PWIRE_TRACEPOINT(net, send, (int, fd), (size_t, bytes));
PWIRE_TRACEPOINT(net, idle);
PWIRE_TRACEPOINT(file, open, (const char *, path), (size_t, size), (enum color, color));
PWIRE_TRACEPOINT(all, types, (signed char, tiny), (unsigned short, small), (long long, least),
                 (unsigned long long, most), (bool, flag), (float, narrow), (double, wide),
                 (int *, pointer), (const char *, absent), (struct pwire_bytes, bytes),
                 (char *, text), (enum color, color));

static int evaluated;

/* Its first instruction is the tracepoint, which function tracing must move. */
__attribute__((noinline)) void transmit(int fd, size_t bytes)
{
	pwire_trace(net, send, fd, bytes);
}

__attribute__((noinline)) PWIRE_NOTRACE int unseen(int number)
{
	return number * evaluated;
}

static inline void open_file(const char *path, size_t size, enum color color)
{
	pwire_trace(file, open, path, size, color);
}

int main(void)
{
	static char huge[10000];
	const char unterminated[3] = { 'a', 'b', 'c' };
	char text[] = "\"\033[2J\xff";

	for (int i = 0; i < 3; i++)
		transmit(i - 1, (size_t)1000 << i);
	pwire_trace(net, idle);
	pwire_span_begin(file, scan);
	open_file("/lib/libc.so", 8192, GREEN);
	open_file("/lib/libm.so", 100, BLUE);
	open_file("/etc/passwd", 5000, RED);
	pwire_span_end(file, scan);
	pwire_trace(all, types, SCHAR_MIN, USHRT_MAX, LLONG_MIN, ULLONG_MAX, ++evaluated, 0.1F,
	            1e300, (int *)0x1000, NULL, pwire_bytes_of("\0\1\xfe", 3), text, (enum color)1);
	pwire_mark(net, retry, "attempt %d on %s", ++evaluated, "db1");
	errno = ENOENT;
	pwire_mark(all, formats, "%5.2f|%-4hhd|%#lx|%.*s|%*u|%c|%Lg|%p|100%%|%m", 3.14159, (char)-3,
	           255L, 3, unterminated, 4, 7U, 'x', 2.5L, (void *)16);
	pwire_mark(all, huge, "%s", (char *)memset(huge, 'x', sizeof(huge) - 1));
	pwire_counter(net, queue, 5);
	pwire_counter(net, queue, -2);
	pwire_counter(net, queue, 3);
	printf("evaluated %d, errno %d\n", unseen(1), errno);
	return 0;
}
