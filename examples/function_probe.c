/* Probes on the entry and the return of a function. */
#include <probewire/probewire.h>
#include <stdio.h>

/* -fpatchable-function-entry=5 gives every function such a sled. */
__attribute__((patchable_function_entry(5))) static int square(int number)
{
	return number * number;
}

static void entered(void *name, const struct pwire_call *call)
{
	printf("%s(%d)", (const char *)name, (int)call->integers[0]);
}

static void returned(void *name, const struct pwire_call *call)
{
	(void)name;
	printf(" = %d\n", (int)call->integers[0]);
}

int main(void)
{
	int (*volatile not_inlined)(int) = square;

	if (pwire_probe_function((void *)square, entered, returned, "square") != 0) {
		fprintf(stderr, "%s\n", pwire_error());
		return 1;
	}
	return not_inlined(7) != 49;
}
