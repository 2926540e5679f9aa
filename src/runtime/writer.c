#include "runtime/writer.h"

#include <string.h>

#include "runtime/clock.h"
#include "runtime/control/thread.h"
#include "runtime/guests.h"
#include "runtime/meters/meters.h"
#include "runtime/pool.h"
#include "runtime/session.h"
#include "runtime/sys.h"

enum {
	LANES_PER_RING = 256 /* lets the recorder free the lanes of dead threads in good time */
};

THREAD_LOCAL struct cursor cursor = { .generation = NO_GENERATION };

static THREAD_LOCAL struct {
	struct writer writer;
	uint32_t generation; /* the process's, when the rest was set */
	_Atomic uint32_t loans;
	bool is_diverted;
	/* While set, there is no point in looking for room until bulletin.freed moves on. */
	bool dropping;
	uint32_t freed_when_dropping;
} self;

/* NULL if there is none to be had. */
static struct writer *calling_writer(void)
{
	if (!process.generation || self.generation != process.generation) {
		struct thread_identity thread = process_identify();

		memset(&self, 0, sizeof(self));
		self.writer = (struct writer){ .thread = thread, .image = process.image };
		self.generation = process.generation;
	}

	uint32_t tid = self.loans ? SYS(SYS_gettid) : self.writer.thread.tid;
	return tid == self.writer.thread.tid ? &self.writer : guest_writer(tid, &self);
}

struct entry {
	uint64_t time; /* the earliest that it may have */
	uint64_t word;
	const void *payload;
};

static uint64_t time_for(const struct entry *entry)
{
	uint64_t now = clock_now();

	return now > entry->time ? now : entry->time;
}

/* For when no signal handler can get in between. */
static void append(struct chunk *chunk, const struct entry *entry)
{
	uint16_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
	struct event *event = (struct event *)((char *)chunk + used);
	size_t size = payload_size(entry->word);

	if (used + size >= CHUNK_END)
		return; /* Scribbled. */
	*event = (struct event){ time_for(entry), entry->word };
	if (entry->payload)
		memcpy(event + 1, entry->payload, size);
	/* Release (B), pairs with the acquire in record/stream.c. */
	atomic_store_explicit(&chunk->used, used + EVENT_SIZE + size, memory_order_release);
}

static enum pool_result next_chunk(struct writer *writer, bool *ring)
{
	struct chunk *fresh;
	uint32_t index;
	enum pool_result result = pool_take_chunk(bulletin->chunk_limit, &index, &fresh);

	if (result != POOL_OK)
		return result;

	uint64_t lost = writer->lane->lost;
	if (lost)
		append(fresh,
		       &(struct entry){ .word = event_word(EVENT_NOTICE, NOTICE_LOST, lost) });
	/* Release (C), pairs with the acquire in record/stream.c. */
	atomic_store_explicit(&writer->chunk->next, index + 1, memory_order_release);
	/* Only now, so that a recorder that ends meanwhile finds the count or else the notice. */
	if (lost)
		writer->lane->lost = 0;
	writer->chunk = fresh;
	*ring = atomic_fetch_add(&shared->backlog, 1) + 1 == bulletin->wake_backlog;
	return POOL_OK;
}

static enum pool_result make_room(struct writer *writer, size_t size, bool *ring)
{
	if (!writer->lane) {
		enum pool_result result = pool_open_lane(writer);

		*ring = result == POOL_OK &&
		        (writer->lane - shared->lanes + 1) % LANES_PER_RING == 0;
		return result;
	}
	if (writer->chunk->used + size >= CHUNK_END || writer->lane->lost)
		return next_chunk(writer, ring);
	writer->chunk->limit = CHUNK_END;
	return POOL_OK;
}

static void count_lost(struct lane *lane, uint64_t word)
{
	if (event_kind(word) != EVENT_NOTICE)
		atomic_fetch_add_explicit(lane ? &lane->lost : &shared->lost, 1,
		                          memory_order_relaxed);
}

struct attempt {
	enum pool_result result;
	struct writer writer;
	bool written; /* on the spot, as the fast path is closed to a lent or an interrupted thread
	               */
};

static struct attempt attempt_without_signals(const struct entry *entry, bool *ring)
{
	WITHOUT_SIGNALS();
	struct writer *writer = calling_writer();

	if (!writer)
		return (struct attempt){ .result = POOL_BROKEN };

	size_t size = entry ? payload_size(entry->word) : 0;
	bool was_interrupted = cursor.generation == self.generation && writer->lane &&
	                       writer->chunk->used + size < writer->chunk->limit;
	enum pool_result result = make_room(writer, size, ring);
	bool writes = result == POOL_OK && entry && (self.loans || was_interrupted);

	if (writes)
		append(writer->chunk, entry);
	/* Smaller events must not slip into the old chunk, ahead of the notice of the loss. */
	if (result != POOL_OK && writer->lane)
		writer->chunk->limit = 0;
	if (!self.loans && writer->lane)
		cursor = (struct cursor){ writer->chunk, self.generation };
	return (struct attempt){ result, *writer, writes };
}

static struct attempt attempt_room(const struct entry *entry)
{
	bool ring = false;
	struct attempt attempt = attempt_without_signals(entry, &ring);

	if (attempt.result == POOL_EMPTY)
		ring = !atomic_exchange(&shared->starved, 1);
	if (ring || (atomic_load(&shared->idle) && atomic_exchange(&shared->idle, 0)))
		ring_bell(&shared->drain_bell);
	return attempt;
}

/* Waits with signals as the program has them. A handler that runs meanwhile waits for itself. */
static struct attempt find_room(const struct entry *entry)
{
	for (;;) {
		uint32_t freed = atomic_load(&bulletin->freed);
		struct attempt attempt = attempt_room(entry);
		/* Past the limit on threads, the ones that hold the lanes may be waiting for this
		 * one. */
		bool waits = attempt.result == POOL_EMPTY && !bulletin->drop_when_full &&
		             attempt.writer.lane && session_is_live();

		/* A handler reads this at any instruction, so it is never set for a mere wait. */
		self.dropping = attempt.result != POOL_OK && !waits;
		self.freed_when_dropping = freed;
		if (!waits)
			return attempt;
		session_wait(&bulletin->freed, freed);
	}
}

static bool is_still_dropping(void)
{
	return self.dropping && self.generation == process.generation && !self.loans &&
	       self.freed_when_dropping ==
	               atomic_load_explicit(&bulletin->freed, memory_order_relaxed);
}

static bool overflow(const struct entry *entry)
{
	uint64_t word = entry->word;

	if (bulletin->aggregates || self.is_diverted)
		return false; /* The event is not meant for the lane. */
	if (session_is_quiet && !bulletin->stopped)
		count_lost(NULL, word);
	if (!session_is_live()) {
		control_thread_heal();
		return false;
	}
	if (is_still_dropping()) {
		count_lost(self.writer.lane, word);
		return false;
	}

	uint64_t start = clock_now();
	struct attempt attempt = find_room(entry);

	if (attempt.result != POOL_OK) {
		count_lost(attempt.writer.lane, word);
		return false;
	}
	if (attempt.written)
		return true;

	/* A pause that found no room becomes part of this one. */
	bool is_pause = event_kind(word) == EVENT_NOTICE && event_site(word) == NOTICE_PAUSE;
	writer_pause_since(start - (is_pause ? event_value(word) : 0));
	return is_pause || writer_emit_data(time_for(entry), word, entry->payload);
}

void writer_overflow(uint64_t word)
{
	overflow(&(struct entry){ .word = word });
}

bool writer_emit_data(uint64_t time, uint64_t word, const void *payload)
{
	return arch_commit(time, word, payload, payload_size(word)) ||
	       overflow(&(struct entry){ time, word, payload });
}

void writer_emit(uint64_t word)
{
	if (bulletin->aggregates)
		meters_hear(word);
	else
		writer_emit_data(clock_now(), word, NULL);
}

void writer_pause_since(uint64_t start)
{
	uint64_t ticks = clock_now() - start;

	if (ticks)
		writer_notice(NOTICE_PAUSE, ticks < EVENT_MAX_VALUE ? ticks : EVENT_MAX_VALUE);
}

void writer_rename(const char *name)
{
	struct lane *lane = self.writer.lane;

	if (!lane || self.generation != process.generation || self.loans)
		return;
	for (size_t i = 0; i + 1 < sizeof(lane->name) && (lane->name[i] = name[i]); i++)
		continue;
}

bool writer_open(struct writer *copy)
{
	*copy = attempt_room(NULL).writer;
	return copy->lane;
}

void writer_divert(struct chunk *scratch)
{
	self.is_diverted = scratch;
	cursor.chunk = scratch ?: self.writer.chunk;
}

void writer_lend(void)
{
	if (session_is_quiet)
		return;

	WITHOUT_SIGNALS();
	calling_writer();
	self.loans++;
	cursor.generation = NO_GENERATION;
	meters_lend_thread();
}

void writer_reclaim(void)
{
	if (self.loans > 0 && --self.loans == 0)
		guests_release(&self);
}

enum tenure writer_tenure(void)
{
	if (!self.loans || self.generation != process.generation)
		return TENURE_ALONE;
	return SYS(SYS_gettid) == self.writer.thread.tid ? TENURE_HOST : TENURE_GUEST;
}
