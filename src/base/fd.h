/* fd.h: descriptors. `AUTO_FD int fd = open(...)` closes one at the end of its scope. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/resource.h>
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

/* Raises the soft limit on descriptors to the hard one. False if that gains none. */
static inline bool fd_raise_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max &&
	       setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0;
}
