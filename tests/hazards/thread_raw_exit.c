// 500 threads end by the bare exit system call from inside traced frames, so no destructor runs.
// Exposes buffers that are handed in, or given back, only by a thread that ends in good order.
//
// flags: -pthread
// calls: worker=500 work=50000 vanish=500
#include "hazard.h"
#include <pthread.h>
#include <sys/syscall.h>

TRACED void work(void)
{
	BARRIER();
}

TRACED void vanish(void)
{
	long number = SYS_exit;

	__asm__ volatile("syscall" : "+a"(number) : "D"(0) : "rcx", "r11", "memory");
}

TRACED void *worker(void *unused)
{
	for (int i = 0; i < 100; i++)
		work();
	vanish();
	return unused;
}

int main(void)
{
	for (int i = 0; i < 500; i++) {
		pthread_t thread;

		CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
		CHECK(pthread_join(thread, NULL) == 0);
	}
	puts("500 threads vanished");
}
