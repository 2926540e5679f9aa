// Throws through up to 20 traced frames, each with a destructor, then returns normally from the
// catcher. A replaced return address stops the unwinder; stale records misdirect later returns.
//
// calls: attempt=400 descend=4200 release=4200 thrower=400
#include "hazard.h"
#include <stdexcept>

static int live;

extern "C" TRACED void release(void)
{
	live--;
	BARRIER();
}

struct Guard {
	Guard()
	{
		live++;
	}
	~Guard()
	{
		release();
	}
};

extern "C" TRACED int thrower(bool really)
{
	BARRIER();
	if (really)
		throw std::runtime_error("bottom");
	return 0;
}

extern "C" TRACED int descend(int depth, bool really)
{
	Guard guard;
	return 1 + (depth > 1 ? descend(depth - 1, really) : thrower(really));
}

extern "C" TRACED int attempt(int depth, bool really)
{
	try {
		return descend(depth, really);
	} catch (const std::logic_error &) {
		return 0;
	} catch (const std::runtime_error &) {
		return -depth;
	}
}

int main()
{
	for (int i = 0; i < 400; i++) {
		int depth = 1 + i % 20;
		bool really = i % 3 != 0;
		CHECK(attempt(depth, really) == (really ? -depth : depth));
		CHECK(live == 0);
	}
	puts("400 attempts balanced");
}
