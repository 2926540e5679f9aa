// Fills standard containers, with the library's operator new or with one of its own: one that adds
// a HEADER, or carves up an ARENA. With INLINE_DELETE the compiler inlines its operator delete.
// flags: -fsized-deallocation -pthread -w
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "hazard.h"

#ifdef INLINE_DELETE
#define DELETE_LINKAGE __attribute__((always_inline, used)) inline
#else
#define DELETE_LINKAGE TRACED
#endif

#ifdef HEADER
TRACED void *operator new(std::size_t size)
{
	return static_cast<char *>(malloc(size + HEADER)) + HEADER;
}

DELETE_LINKAGE void operator delete(void *block) noexcept
{
	free(static_cast<char *>(block) - HEADER);
}
#elif defined(ARENA)
static char *arena;
static std::size_t used;

TRACED void *operator new(std::size_t size)
{
	arena = arena ? arena : static_cast<char *>(malloc(ARENA));
	return arena + __atomic_fetch_add(&used, (size + 15) / 16 * 16, __ATOMIC_RELAXED);
}

TRACED void operator delete(void *) noexcept
{
	BARRIER();
}

__attribute__((destructor)) static void free_arena()
{
	free(arena);
}
#endif

static void *volatile block;

extern "C" TRACED void direct()
{
	for (int i = 0; i < 100; i++) {
		operator delete(block = operator new(24));
		operator delete[](block = operator new[](100), 100);
	}
	block = operator new(24);
}

extern "C" TRACED void fill_containers()
{
	for (int i = 0; i < 50; i++) {
		std::vector<int> numbers(10);
		std::string text(100, 'x');

		block = numbers.data();
		block = &text[0];
	}
}

int main()
{
	direct();
	std::thread(fill_containers).join();
	return 0;
}
