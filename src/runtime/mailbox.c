#include "runtime/mailbox.h"

#include <string.h>

#include "runtime/pool.h"
#include "runtime/session.h"
#include "runtime/sys.h"
#include "runtime/writer.h"

bool letter_open(struct letter *letter)
{
	*letter = (struct letter){ .request = session_is_quiet
		                                      ? NULL
		                                      : map_private(0, 2 * MAILBOX_SIZE, 0) };
	if (!letter->request)
		return false;
	letter->body = letter->request->body;
	letter->answer = (char *)letter->request + MAILBOX_SIZE;
	return true;
}

void letter_close(struct letter *letter)
{
	if (letter->request)
		SYS(SYS_munmap, letter->request, 2 * MAILBOX_SIZE);
}

/* Another process could have changed the request on its way, so the answer must quote it. */
static bool read_answer(struct letter *letter, const struct reply *reply, uint32_t version)
{
	size_t quoted = letter->request->size, size = reply->size;

	const char *text = session_bulletin_at(reply->offset, quoted + size);
	if (!text || size > MAILBOX_SIZE || memcmp(text, letter->request, quoted) != 0)
		return false;
	memcpy(letter->answer, text + quoted, size);
	letter->answer_size = size;
	atomic_thread_fence(memory_order_acquire);
	return atomic_load(&reply->version) == version;
}

static bool exchange(struct letter *letter)
{
	const struct reply *reply = &bulletin->replies[letter->lane - shared->lanes];
	uint32_t awaited = (atomic_load(&reply->version) + 2) & ~1U, version, index;
	struct chunk *chunk;

	if (pool_take_cold_chunk(bulletin->chunk_count, &index, &chunk) != POOL_OK)
		return false;
	memcpy((char *)chunk + CHUNK_START, letter->request, letter->request->size);
	/* The recorder takes the chunk over. */
	atomic_store(&letter->lane->request, index + 1);
	ring_bell(&shared->request_bell);

	while ((int32_t)((version = atomic_load(&reply->version)) - awaited) < 0) {
		if (!session_is_live())
			return false;
		session_wait(&reply->version, version);
	}
	return version == awaited && read_answer(letter, reply, version);
}

bool letter_send(struct letter *letter, enum request_type type, size_t body_size)
{
	WITHOUT_SIGNALS();
	struct writer writer;

	if (!session_is_live() || !writer_open(&writer))
		return false;
	letter->lane = writer.lane;
	letter->request->type = type;
	letter->request->size = sizeof(struct request) + body_size;
	letter->request->thread = writer.thread;
	return exchange(letter);
}
