/* stream.h: the recorder's end of one thread's lane. One thread at a time may work on a stream. */
#pragma once

#include "record/calls/pairing.h"
#include "session/tasks.h"

/* A process, from a fork or an exec to its next exec. */
struct image {
	uint64_t number;
	struct thread_identity leader;
	bool is_replaced;
	bool is_joined;     /* to a kernel_process, which then retires the id */
	uint32_t id;        /* 1 + its id in the trace, once it has one */
	uint64_t last_time; /* of any thread that has been closed */
	uint64_t end_time;  /* of those, by the kernel; or UINT64_MAX: see end_by_kernel() */
	GPtrArray *streams;
	struct parking parking;
};

struct stream {
	struct recording *recording;
	struct image *image;
	struct lane *lane;
	struct task task;
	char name[sizeof(((struct lane *)0)->name) + 1];
	char own_name[sizeof(((struct lane *)0)->name) + 1]; /* the lane's, when last seen */

	struct chunk *chunk; /* with `offset`, what to read next */
	uint32_t chunk_index, offset;

	bool is_started; /* it has had an event, and `pairing` is set up */
	bool is_dead, is_named;
	bool was_active; /* since this was last cleared */
	bool is_held; /* its next event, `held`, waits for the other threads: see pairing_take() */
	struct event held;
	struct pairing pairing;
	struct kernel_thread *kernel; /* whose steps go between its events; or NULL */
};

/* False if the lane makes no sense. */
bool stream_open(struct stream *stream);

/* False if the stream has no event left for now. */
bool stream_peek(struct stream *stream, struct event *event);
bool stream_has_full_chunk(const struct stream *stream);

/* Puts the thread into the trace, with the time of its first event. Until then none is read. */
void stream_start(struct stream *stream, uint64_t time);

/* For that: goes on with what `earlier` has written of the thread, unless that is NULL. */
void stream_begin(struct stream *stream, const struct scribe *earlier, uint64_t time);

/* Reads at least the events up to `until`, but none after `deadline`; or else it becomes held. */
void stream_read(struct stream *stream, uint64_t until, uint64_t deadline);

/* Takes the held event. It may work on the other streams of the image, too. */
void stream_release(struct stream *stream);

void stream_flush(struct stream *stream);

/* Has the writer ring the bell at its next event. */
void stream_arm(struct stream *stream);

/* Ends its open calls at `time`, or at its last event if that is later. Frees a dead one's lane. */
void stream_close(struct stream *stream, uint64_t time);
