/* io.h: reads and writes that go on until they are done. On failure errno says why. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

/* Returns less than `size` only at the end of the input, and -1 on failure. */
static inline ssize_t read_fully(int fd, void *buffer, size_t size)
{
	size_t done = 0;

	for (ssize_t part = 1; part > 0 && done < size; done += part) {
		part = TEMP_FAILURE_RETRY(read(fd, (char *)buffer + done, size - done));
		if (part < 0)
			return -1;
	}
	return done;
}

static inline bool write_fully(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t part =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (part < 0)
			return false;
		done += part;
	}
	return true;
}
