/* Calls whose arguments and results are known, in every way that the ABI passes them. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__clang__)
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define USE(x) __asm__ volatile("" : : "g"(x) : "memory")

enum colour {
	RED = -1,
	GREEN = 200
};

struct mixed {
	int id;
	float weight;
	double size;
};

struct wide {
	long a, b, c;
};

struct pair {
	long a, b;
};

struct flags {
	unsigned low : 3;
	int high : 7;
};

KEPT int integers(signed char a, unsigned short b, int c, uint64_t d, bool e, enum colour f, long g,
                  short h)
{
	return a + b + c + (int)d + e + f + g + h;
}

KEPT float reals(float x, int n, double y)
{
	return x * n + y;
}

KEPT const char *text(const char *s)
{
	USE(s);
	return s;
}

KEPT struct mixed in_registers(struct mixed m, struct flags f)
{
	return (struct mixed){ m.id + f.low + f.high, m.weight * 2, m.size * 2 };
}

KEPT struct wide in_memory(int before, struct wide w, long double skipped, int after)
{
	return (struct wide){ w.a + before, w.b + after, w.c + (long)skipped };
}

KEPT int ignores(int unused, int used)
{
	(void)unused;
	USE(used);
	return used;
}

KEPT long first_half(struct pair p)
{
	USE(p.a);
	return p.a;
}

KEPT long second_half(struct pair p)
{
	USE(p.b);
	return p.b;
}

/* The compiler drops or folds its first two parameters, and its result. */
static __attribute__((noinline)) int reshaped(int unused, int constant, int varying)
{
	(void)unused;
	USE(constant * varying);
	return 77;
}

KEPT __attribute__((ms_abi)) int foreign(int a, int b)
{
	USE(a);
	USE(b);
	return a + b;
}

KEPT int overwrites(int a, int b)
{
	a = b;
	USE(a);
	return a;
}

KEPT int nap(int ms)
{
	if (ms)
		usleep(ms * 1000);
	return ms + 1;
}

KEPT int innermost(int n)
{
	USE(n);
	return n;
}

KEPT int jumps(int n)
{
	return innermost(n + 1);
}

KEPT int middle(int n)
{
	int result = innermost(n);

	USE(result);
	return result;
}

static void pass_strings(void)
{
	long page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memset(pages, 'x', page);
	mprotect(pages + page, page, PROT_NONE);
	USE(text("hi\033[2J"));
	USE(text(NULL));
	USE(text((const char *)16));
	USE(text(pages));
	USE(text(pages + page - 3));
	pages[page - 1] = '\0';
	USE(text(pages + page - 3));
}

int main(int argc, char **argv)
{
	(void)argv;
	printf("%d\n", integers(-1, 65535, -3, UINT64_MAX, true, RED, -7, -8));
	printf("%g\n", reals(1.5F, 2, 0.25));
	printf("%d\n", in_registers((struct mixed){ 1, 2.5F, 3.5 }, (struct flags){ 5, -9 }).id);
	printf("%ld\n", in_memory(1, (struct wide){ 10, 20, 30 }, 2, 3).c);
	printf("%d\n", ignores(argc + 10, argc + 20));
	printf("%d\n", foreign(argc + 30, argc + 40) + overwrites(argc + 1, argc + 2));
	printf("%ld\n", first_half((struct pair){ argc + 50, argc + 51 }));
	printf("%ld\n", second_half((struct pair){ argc + 60, argc + 61 }));
	pass_strings();
	reshaped(argc + 4, 6, argc + 6);
	reshaped(argc + 4, 6, argc + 7);
	printf("%d\n", nap(0) + nap(300) + middle(argc) + jumps(argc));
	USE(getenv("NO_SUCH_VARIABLE"));
	return 0;
}
