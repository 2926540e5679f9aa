/* fd.h: `AUTO_FD int fd = open(...)` closes the descriptor at the end of its scope. */
#pragma once

#include <errno.h>
#include <unistd.h>

static inline void fd_clear(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

#define AUTO_FD __attribute__((cleanup(fd_clear)))
