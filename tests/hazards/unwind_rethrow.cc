// Rethrows at every level, carries the exception to another thread in an exception_ptr and throws
// it again there. Exposes tracers that repair the stack only when an exception is first thrown.
//
// flags: -pthread
// calls: origin=50 relay=250 note=250 capture=50 replay=50 receive=50
#include "hazard.h"
#include <exception>
#include <thread>

struct Parcel {
	int id, stamps;
};

extern "C" TRACED void origin(int id)
{
	throw Parcel{ id, 0 };
}
extern "C" TRACED void note(Parcel *parcel)
{
	parcel->stamps++;
	BARRIER();
}

extern "C" TRACED void relay(int levels, int id)
{
	try {
		levels > 1 ? relay(levels - 1, id) : origin(id);
	} catch (Parcel &parcel) {
		note(&parcel);
		throw;
	}
}

extern "C" TRACED void capture(int id, std::exception_ptr *out)
{
	try {
		relay(5, id);
	} catch (...) {
		*out = std::current_exception();
	}
}

extern "C" TRACED void replay(std::exception_ptr *held)
{
	std::rethrow_exception(*held);
}

extern "C" TRACED int receive(std::exception_ptr *held)
{
	try {
		replay(held);
	} catch (const Parcel &parcel) {
		return parcel.id * 10 + parcel.stamps;
	}
	return -1;
}

int main()
{
	std::exception_ptr held[50];
	std::thread sender([&] {
		for (int i = 0; i < 50; i++)
			capture(i, &held[i]);
	});
	sender.join();
	for (int i = 0; i < 50; i++)
		CHECK(receive(&held[i]) == i * 10 + 5);
	puts("50 parcels, 5 stamps each");
}
