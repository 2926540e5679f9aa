/* Serves a million requests. Now and then one fills the log's buffer, and has to wait for a disk.
 */
#include <stdio.h>
#include <unistd.h>

enum {
	REQUESTS = 1000000,
	LOG_ROOM = 777777,
};

static unsigned long logged, checksum;

__attribute__((noinline)) static unsigned parse(unsigned request)
{
	return request * 2654435761U >> 7;
}

__attribute__((noinline)) static unsigned look_up(unsigned key)
{
	return key % 1021;
}

__attribute__((noinline)) static void flush_log(void)
{
	usleep(250 * 1000);
	logged = 0;
}

__attribute__((noinline)) static void log_request(unsigned value)
{
	if (++logged == LOG_ROOM)
		flush_log();
	checksum += value;
}

__attribute__((noinline)) static void handle_request(unsigned request)
{
	log_request(look_up(parse(request)));
	checksum++;
}

int main(void)
{
	for (unsigned request = 0; request < REQUESTS; request++)
		handle_request(request);
	printf("served %d requests\n", REQUESTS);
	return checksum == 0;
}
