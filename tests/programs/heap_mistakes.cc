// Makes the mistake that its argument names. glibc aborts on "twice" and "unknown".
// flags: -fno-builtin -fsized-deallocation -w
#include <cstring>
#include <new>

#include "hazard.h"

// NOLINTBEGIN(clang-analyzer-unix.MismatchedDeallocator)
static char *volatile block;

extern "C" TRACED void make(bool array)
{
	block = static_cast<char *>(array ? operator new[](40) : malloc(40));
}

extern "C" TRACED void first_free()
{
	free(block);
	BARRIER();
}

extern "C" TRACED void mistake(const char *name)
{
	if (strcmp(name, "delete") == 0)
		operator delete(block);
	else if (strcmp(name, "size") == 0)
		operator delete[](block, 32);
	else
		free(block + (strcmp(name, "unknown") == 0));
	BARRIER();
}

int main(int, char **arguments)
{
	const char *name = arguments[1];

	make(strcmp(name, "free") == 0 || strcmp(name, "size") == 0);
	if (strcmp(name, "twice") == 0)
		first_free();
	mistake(name);
	return 0;
}
// NOLINTEND(clang-analyzer-unix.MismatchedDeallocator)
