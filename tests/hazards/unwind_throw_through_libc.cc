// Throws from callbacks, through qsort and call_once, to a handler in the function that made the
// library call. Exposes library-call probes that an exception cannot cross or land beside.
//
// flags: -pthread
// calls: compare=200 sort_badly=200 initialise=200 start_badly=200
#include "hazard.h"
#include <mutex>

extern "C" TRACED int compare(const void *a, const void *b)
{
	throw *static_cast<const int *>(a) + *static_cast<const int *>(b);
}

extern "C" TRACED int sort_badly(int x)
{
	int pair[] = { x, 1 };
	try {
		qsort(pair, 2, sizeof(pair[0]), compare);
	} catch (int sum) {
		return sum;
	}
	return -1;
}

extern "C" TRACED void initialise(int x)
{
	throw x;
}

extern "C" TRACED int start_badly(int x)
{
	static std::once_flag once;
	try {
		std::call_once(once, initialise, x);
	} catch (int thrown) {
		return thrown;
	}
	return -1;
}

int main()
{
	for (int i = 0; i < 200; i++)
		CHECK(sort_badly(i) == i + 1 && start_badly(i) == i);
	puts("400 exceptions crossed libc");
}
