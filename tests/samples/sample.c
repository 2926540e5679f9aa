/* The program of version1.trace, built in /tmp/sample with `cc -O1 -g -pthread sample.c`. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void *worker(void *unused)
{
	usleep(2000);
	fib(5);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
	fib(3);
	abort();
}
