// Pulls values from two interleaved C++20 generators, one of which ends by throwing. The split
// bodies start with indirect jumps and are entered many times for one source-level call.
//
// flags: -std=c++20
// calls: square=1500 pull=1502 give_up=1
#include "hazard.h"
#include <coroutine>

struct Generator {
	struct promise_type {
		long value = 0;
		Generator get_return_object()
		{
			return { Handle::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		std::suspend_always yield_value(long v)
		{
			value = v;
			return {};
		}
		void return_void()
		{
			value = -1;
		}
		void unhandled_exception()
		{
			value = -2;
		}
	};
	using Handle = std::coroutine_handle<promise_type>;
	Handle handle;
};

extern "C" TRACED long square(long x)
{
	OPAQUE(x);
	return x * x;
}
extern "C" TRACED void give_up(void)
{
	throw 0;
}

TRACED Generator squares(long count, bool ends_badly)
{
	for (long i = 0; i < count; i++)
		co_yield square(i);
	if (ends_badly)
		give_up();
}

extern "C" TRACED long pull(Generator *generator)
{
	generator->handle.resume();
	return generator->handle.promise().value;
}

int main()
{
	Generator good = squares(1000, false), bad = squares(500, true);
	for (long i = 0; i < 1000; i++) {
		CHECK(pull(&good) == i * i);
		if (i <= 500)
			CHECK(pull(&bad) == (i < 500 ? i * i : -2));
	}
	CHECK(pull(&good) == -1);
	good.handle.destroy();
	bad.handle.destroy();
	puts("both generators drained");
}
