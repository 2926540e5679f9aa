/*
 * A tracepoint with a probe of the program's own. To record it as well:
 *   probewire record -e 'net:send if bytes > 100' -- ./tracepoint && probewire replay
 */
#include <probewire/probewire.h>
#include <stdio.h>

PWIRE_TRACEPOINT(net, send, (int, fd), (size_t, bytes));

static void add_bytes(void *total, int fd, size_t bytes)
{
	(void)fd;
	*(size_t *)total += bytes;
}

int main(void)
{
	size_t total = 0;

	if (pwire_register(net, send, add_bytes, &total) != 0) {
		fprintf(stderr, "%s\n", pwire_error());
		return 1;
	}
	for (size_t bytes = 100; bytes <= 300; bytes += 100)
		pwire_trace(net, send, 1, bytes);
	pwire_unregister(net, send, add_bytes, &total);
	pwire_synchronize(); /* From here on no thread touches `total`. */
	printf("sent %zu bytes\n", total);
	return 0;
}
