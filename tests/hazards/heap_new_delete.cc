// Uses every form of new and delete, then fails with a new_handler installed. Exposes new counted
// again as malloc, a missed form, a skipped handler, and tracing left off after bad_alloc.
//
// flags: -std=c++17 -fsized-deallocation
// calls: on_shortage=3
// allocs: ordinary=600 over_aligned=600 on_shortage=3 too_big=0
// leaks: ordinary=0 over_aligned=0 on_shortage=0
#include "hazard.h"
#include <cstdint>
#include <cstdio>
#include <new>

static void *volatile block;
static volatile std::size_t huge = SIZE_MAX / 2;
static int shortages;

static void *use(void *fresh, std::size_t alignment = 16)
{
	block = fresh;
	CHECK(block && reinterpret_cast<std::uintptr_t>(block) % alignment == 0);
	return block;
}

extern "C" TRACED void ordinary()
{
	operator delete(use(operator new(24)));
	operator delete(use(operator new(24)), 24);
	operator delete(use(operator new(24, std::nothrow)), std::nothrow);
	operator delete[](use(operator new[](80)));
	operator delete[](use(operator new[](80)), 80);
	operator delete[](use(operator new[](80, std::nothrow)), std::nothrow);
}

extern "C" TRACED void over_aligned()
{
	const std::align_val_t wide{ 256 };
	operator delete(use(operator new(24, wide), 256), wide);
	operator delete(use(operator new(24, wide), 256), 24, wide);
	operator delete(use(operator new(24, wide, std::nothrow), 256), wide, std::nothrow);
	operator delete[](use(operator new[](80, wide), 256), wide);
	operator delete[](use(operator new[](80, wide), 256), 80, wide);
	operator delete[](use(operator new[](80, wide, std::nothrow), 256), wide, std::nothrow);
}

extern "C" TRACED void on_shortage()
{
	operator delete(use(operator new(8)));
	if (++shortages == 3)
		std::set_new_handler(nullptr);
}

extern "C" TRACED bool too_big()
{
	try {
		block = operator new(huge);
	} catch (const std::bad_alloc &) {
		block = operator new[](huge, std::nothrow);
		return block == nullptr;
	}
	return false;
}

int main()
{
	std::set_new_handler(on_shortage);
	CHECK(too_big() && shortages == 3);
	for (int i = 0; i < 100; i++) {
		ordinary();
		over_aligned();
	}
	std::puts("every form worked");
	return 0;
}
