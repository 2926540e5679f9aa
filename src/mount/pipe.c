#include "mount/pipe.h"

#include <errno.h>

#include "session/control/command.h"

struct read {
	fuse_req_t request;
	size_t size;
	bool may_wait;
};

void pipe_init(struct pipe *pipe, struct follower *follower)
{
	*pipe = (struct pipe){ .follower = follower, .text = g_string_new(NULL) };
}

void pipe_clear(struct pipe *pipe)
{
	for (struct read *read; (read = g_queue_pop_head(&pipe->reads)); g_free(read))
		fuse_reply_buf(read->request, NULL, 0);
	g_string_free(pipe->text, true);
}

/* False if it must wait. */
static bool answer(struct pipe *pipe, const struct read *read)
{
	g_autoptr(GError) error = NULL;

	if (pipe->start == pipe->text->len) {
		pipe->start = 0;
		follower_take(pipe->follower, g_string_truncate(pipe->text, 0), &error);
	}

	size_t size = MIN(read->size, pipe->text->len - pipe->start);
	if (size || pipe->is_orphan || (pipe->is_closing && follower_is_at_end(pipe->follower)))
		fuse_reply_buf(read->request, pipe->text->str + pipe->start, size);
	else if (error || !read->may_wait)
		fuse_reply_err(read->request, error ? refusal_errno(error) : EAGAIN);
	else
		return false;
	pipe->start += size;
	return true;
}

void pipe_read(struct pipe *pipe, fuse_req_t request, size_t size, bool may_wait)
{
	struct read read = { request, size, may_wait };

	g_queue_push_tail(&pipe->reads, g_memdup2(&read, sizeof(read)));
	pipe_serve(pipe, true);
}

void pipe_serve(struct pipe *pipe, bool may_have_more)
{
	for (GList *link = pipe->reads.head, *next; link; link = next) {
		struct read *read = link->data;

		next = link->next;
		if (fuse_req_interrupted(read->request))
			fuse_reply_err(read->request, EINTR);
		else if (!may_have_more || !answer(pipe, read))
			continue;
		g_queue_delete_link(&pipe->reads, link);
		g_free(read);
	}
}
