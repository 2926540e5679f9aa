/* Stands for a server: each millisecond it handles a request of random size, until it is ended. */
#include <stdlib.h>
#include <unistd.h>

static volatile long checksum;

__attribute__((noinline)) static void handle_request(long size)
{
	for (long i = 0; i < size; i++)
		checksum += i;
}

int main(void)
{
	for (;;) {
		handle_request(random() % 50000);
		usleep(1000);
	}
}
