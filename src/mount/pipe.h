/* pipe.h: trace_pipe, whose readers wait for events while the other files go on working. */
#pragma once

#include <fuse_lowlevel.h>

#include "mount/follower.h"

struct pipe {
	struct follower *follower;
	GString *text; /* taken from the follower; from `start` on, not yet read */
	size_t start;
	GQueue reads;
	unsigned readers; /* that have it open */
	bool is_closing;  /* the session is over, so the end of the trace is that of the pipe */
	bool is_orphan;   /* the recorder is gone, so the trace may never get its end */
};

void pipe_init(struct pipe *pipe, struct follower *follower);

/* Those that still wait find the end. */
void pipe_clear(struct pipe *pipe);

void pipe_read(struct pipe *pipe, fuse_req_t request, size_t size, bool may_wait);

/* Answers the reads that can be, or were interrupted. `may_have_more` if the bell has rung. */
void pipe_serve(struct pipe *pipe, bool may_have_more);
