// An exception reaches a noexcept function and must end in the terminate handler, but only after an
// ordinary one was caught. Exposes tracers that terminate too early or lose calls still open at
// exit.
//
// calls: raise_code=2 pass_on=2 sealed=1 on_terminate=1
// exit: 7
#include "hazard.h"
#include <exception>

extern "C" TRACED void raise_code(int code)
{
	BARRIER();
	if (code)
		throw code;
}

extern "C" TRACED void pass_on(int code)
{
	raise_code(code);
	BARRIER();
}
extern "C" TRACED void sealed(int code) noexcept
{
	pass_on(code);
	BARRIER();
}

extern "C" TRACED void on_terminate(void)
{
	CHECK(std::current_exception());
	try {
		throw;
	} catch (int code) {
		CHECK(code == 7);
		printf("terminated by %d\n", code);
		exit(code);
	}
}

int main()
{
	std::set_terminate(on_terminate);
	try {
		pass_on(3);
	} catch (int code) {
		printf("caught %d\n", code);
	}
	try {
		sealed(7);
	} catch (...) {
	}
	CHECK(!"the exception got past noexcept");
}
