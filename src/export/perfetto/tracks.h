/* tracks.h: describes sequences, tracks and names, each just before its first use. */
#pragma once

#include "export/perfetto/schema.h"
#include "export/timeline.h"

enum {
	FIRST_SEQUENCE = 2 /* 1 is the tracing service's */
};

struct sequence {
	uint64_t last_ns;
	uint8_t *is_interned; /* a bit a function; NULL until the thread is described */
	uint64_t track;
};

struct perfetto {
	struct timeline timeline;
	struct trace *trace;
	GString *out;
	struct sequence *sequences; /* by thread */
	GHashTable *tracks;         /* uuids, by a text that tells them apart */
};

/* On the thread's sequence. Give the result to proto_end(). */
size_t perfetto_begin_packet(GString *out, const struct trace_thread *thread);

uint64_t perfetto_track_of(struct perfetto *perfetto, const struct trace_thread *thread,
                           enum slice_type type, const char *name);
void perfetto_intern_name(struct perfetto *perfetto, const struct trace_thread *thread,
                          uint32_t function);

/* For sequence_of(). */
void perfetto_start_sequence(struct perfetto *perfetto, const struct trace_thread *thread);

ALWAYS_INLINE struct sequence *sequence_of(struct perfetto *perfetto,
                                           const struct trace_thread *thread)
{
	if (G_UNLIKELY(!perfetto->sequences[thread->id].is_interned))
		perfetto_start_sequence(perfetto, thread);
	return &perfetto->sequences[thread->id];
}
