// Calls pthread_exit under traced frames that own objects, with a catch-all that rethrows on the
// way. Exposes tracers under which destructors are skipped or the thread's result is lost.
//
// flags: -pthread
// calls: worker=8 layer=40 leave=8 destroyed=40 intercepted=8
#include "hazard.h"
#include <pthread.h>

static long trail;

extern "C" TRACED void destroyed(int level)
{
	trail = trail * 10 + level;
	BARRIER();
}
extern "C" TRACED void intercepted(void)
{
	trail = trail * 10 + 9;
	BARRIER();
}
extern "C" TRACED void leave(void *result)
{
	BARRIER();
	pthread_exit(result);
}

struct Owned {
	int level;
	~Owned()
	{
		destroyed(level);
	}
};

extern "C" TRACED void layer(int level, void *result)
{
	Owned owned{ level };
	if (level == 1) {
		leave(result);
	} else if (level != 3) {
		layer(level - 1, result);
	} else {
		try {
			layer(level - 1, result);
		} catch (...) {
			intercepted();
			throw;
		}
	}
}

extern "C" TRACED void *worker(void *result)
{
	layer(5, result);
	return nullptr;
}

int main()
{
	for (long i = 1; i <= 8; i++) {
		pthread_t thread;
		void *result;
		trail = 0;
		CHECK(pthread_create(&thread, nullptr, worker, (void *)i) == 0);
		CHECK(pthread_join(thread, &result) == 0);
		CHECK(result == (void *)i && trail == 129345);
	}
	printf("trail %ld\n", trail);
}
