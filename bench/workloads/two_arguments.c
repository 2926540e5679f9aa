/* two_arguments.c - makes N calls that each take two integers and return one. */
// compilers: gcc
#include <stdio.h>
#include <stdlib.h>

__attribute__((noipa)) unsigned long mix(unsigned long sum, unsigned long i)
{
	return (sum * 33 + i) % 65536;
}

int main(int argc, char **argv)
{
	unsigned long calls = argc > 1 ? strtoul(argv[1], NULL, 10) : 0, sum = 1;

	for (unsigned long i = 0; i < calls; i++)
		sum = mix(sum, i);
	printf("%lu\n", sum);
	return 0;
}
