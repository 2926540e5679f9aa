// Turns a fault in a function's first instruction into an exception, thrown from the handler.
// Exposes moved instructions whose address means nothing to the unwinder.
//
// flags: -fnon-call-exceptions
// compilers: gcc
// calls: load=500 guarded_load=500 on_fault=250
#include "hazard.h"
#include <csignal>

extern "C" TRACED void on_fault(int sig)
{
	throw sig;
}

extern "C" TRACED long load(const long *from)
{
	return *from + 100000;
}

extern "C" TRACED long guarded_load(const long *from)
{
	try {
		return load(from);
	} catch (int sig) {
		return -sig;
	}
}

int main()
{
	struct sigaction action = {};
	action.sa_handler = on_fault;
	action.sa_flags = SA_NODEFER;
	CHECK(sigaction(SIGSEGV, &action, nullptr) == 0);
	for (long i = 0; i < 250; i++)
		CHECK(guarded_load(&i) == i + 100000 && guarded_load(nullptr) == -SIGSEGV);
	puts("250 faults caught");
}
