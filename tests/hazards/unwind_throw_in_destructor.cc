// Destructors that run during unwinding throw and catch exceptions of their own, so up to four are
// in flight at once. Exposes tracers that keep a single "exception in progress" state per thread.
//
// flags: -std=c++17
// calls: contain=750 work=750 fail=750 tidy=1500
#include "hazard.h"
#include <exception>

static int most_in_flight;

extern "C" int contain(int level);

extern "C" TRACED void fail(int level)
{
	throw level;
}

extern "C" TRACED void tidy(int level)
{
	if (std::uncaught_exceptions() > most_in_flight)
		most_in_flight = std::uncaught_exceptions();
	if (level > 0)
		CHECK(contain(level - 1) == level - 1);
	BARRIER();
}

struct Tidier {
	int level;
	~Tidier()
	{
		tidy(level);
	}
};

extern "C" TRACED void work(int level)
{
	Tidier first{ level }, second{ level };
	fail(level);
}

extern "C" TRACED int contain(int level)
{
	try {
		work(level);
	} catch (int thrown) {
		return thrown;
	}
	return -1;
}

int main()
{
	for (int i = 0; i < 50; i++)
		CHECK(contain(3) == 3);
	CHECK(most_in_flight == 4 && std::uncaught_exceptions() == 0);
	printf("most in flight: %d\n", most_in_flight);
}
