/*
 * operations.h: answers the kernel's requests for the files. One thread does, in order: the last
 * close of a file is not waited for, yet must take effect before whatever its caller does next.
 */
#pragma once

#include "mount/files.h"
#include "mount/pipe.h"

/* The user data of the operations. */
struct filesystem {
	struct remote remote;
	struct pipe pipe;
	GArray *nodes;       /* by inode - 1 */
	GHashTable *inodes;  /* by node */
	GHashTable *handles; /* those that are open */
	time_t mounted;
};

void filesystem_init(struct filesystem *filesystem, const struct control_address *address,
                     int cancel);
void filesystem_clear(struct filesystem *filesystem);

extern const struct fuse_lowlevel_ops filesystem_operations;
