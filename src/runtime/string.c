/* The few string functions that we and the compiler call. libc's would use vector registers. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
size_t strlen(const char *text);

typedef unsigned long __attribute__((may_alias, aligned(1))) any_word;

void *memcpy(void *to, const void *from, size_t size)
{
	char *out = to;
	const char *in = from;
	size_t i = 0;

	for (; i + sizeof(any_word) <= size; i += sizeof(any_word))
		*(any_word *)(out + i) = *(const any_word *)(in + i);
	for (; i < size; i++)
		out[i] = in[i];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	const unsigned char *a = left, *b = right;

	for (size_t i = 0; i < size; i++)
		if (a[i] != b[i])
			return a[i] - b[i];
	return 0;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}
