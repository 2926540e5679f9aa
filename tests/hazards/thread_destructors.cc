// Calls and allocates from thread_local destructors and from a key destructor that re-arms itself
// for all four rounds. Exposes a tracer that retires a thread before the thread has finished.
//
// flags: -pthread
// calls: local_cleanup=16 key_cleanup=64
// allocs: local_cleanup=16 key_cleanup=64
// leaks: local_cleanup=0 key_cleanup=0
#include "hazard.h"
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <thread>

static pthread_key_t key;
static std::atomic<int> local_runs, key_runs;
static char rounds[4];

extern "C" TRACED void local_cleanup()
{
	void *volatile block = std::malloc(24);
	std::free(block);
	local_runs++;
}

extern "C" TRACED void key_cleanup(void *value)
{
	void *volatile block = std::malloc(40);
	std::free(block);
	char *next = static_cast<char *>(value) + 1;
	if (next != rounds + sizeof rounds)
		CHECK(pthread_setspecific(key, next) == 0);
	key_runs++;
}

struct Guard {
	~Guard()
	{
		local_cleanup();
	}
};

int main()
{
	CHECK(pthread_key_create(&key, key_cleanup) == 0);
	std::thread threads[16];
	for (auto &thread : threads)
		thread = std::thread([] {
			thread_local Guard guard;
			CHECK(pthread_setspecific(key, rounds) == 0);
		});
	for (auto &thread : threads)
		thread.join();
	CHECK(local_runs == 16 && key_runs == 64);
	std::puts("every destructor ran");
	return 0;
}
