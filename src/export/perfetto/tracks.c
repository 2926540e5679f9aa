#include "export/perfetto/tracks.h"

enum {
	MONOTONIC_CLOCK = 3,
	SEQUENCE_CLOCK = 64,
	FLAG_STATE_CLEARED = 1,
};

size_t perfetto_begin_packet(GString *out, const struct trace_thread *thread)
{
	size_t packet = proto_begin(out, TRACE_PACKET);

	proto_number(out, PACKET_SEQUENCE, FIRST_SEQUENCE + thread->id);
	return packet;
}

/* Takes `key`. True if the track is new, and has to be described. */
static bool find_track(struct perfetto *perfetto, char *key, uint64_t *uuid)
{
	*uuid = GPOINTER_TO_SIZE(g_hash_table_lookup(perfetto->tracks, key))
	                ?: g_hash_table_size(perfetto->tracks) + 1;
	return g_hash_table_insert(perfetto->tracks, key, GSIZE_TO_POINTER(*uuid));
}

/* `details` is the body of the descriptor's field `kind`. Takes `details`, which may be NULL. */
static void describe_track(GString *out, const struct trace_thread *thread, uint64_t uuid,
                           uint64_t parent, const char *name, unsigned kind, GString *details)
{
	size_t packet = perfetto_begin_packet(out, thread), track = proto_begin(out, PACKET_TRACK);

	proto_number(out, TRACK_UUID, uuid);
	if (name) {
		proto_number(out, TRACK_PARENT, parent);
		proto_text(out, TRACK_NAME, name);
	}
	if (details) {
		size_t begun = proto_begin(out, kind);

		proto_end(g_string_append_len(out, details->str, details->len), begun);
		g_string_free(details, true);
	}
	proto_end(out, track);
	proto_end(out, packet);
}

static uint64_t process_track(struct perfetto *perfetto, const struct trace_thread *thread)
{
	uint64_t uuid;

	if (find_track(perfetto, g_strdup_printf("process %u", thread->process), &uuid)) {
		GString *details = g_string_new(NULL);

		proto_number(details, PROCESS_PID, thread->pid);
		proto_text(details, PROCESS_NAME,
		           trace_process(perfetto->trace, thread->process)->path);
		describe_track(perfetto->out, thread, uuid, 0, NULL, TRACK_PROCESS, details);
	}
	return uuid;
}

static void put_clock(GString *out, unsigned id, uint64_t time_ns)
{
	size_t clock = proto_begin(out, CLOCKS_CLOCK);

	proto_number(out, CLOCK_ID, id);
	proto_number(out, CLOCK_TIME, time_ns);
	proto_number(out, CLOCK_IS_INCREMENTAL, id == SEQUENCE_CLOCK);
	proto_end(out, clock);
}

static void put_defaults(GString *out, const struct trace_thread *thread,
                         const struct sequence *sequence)
{
	size_t packet = perfetto_begin_packet(out, thread), part = proto_begin(out, PACKET_CLOCKS);

	put_clock(out, MONOTONIC_CLOCK, sequence->last_ns);
	put_clock(out, SEQUENCE_CLOCK, sequence->last_ns);
	proto_number(out, CLOCKS_PRIMARY, MONOTONIC_CLOCK);
	proto_end(out, part);
	proto_number(out, PACKET_FLAGS, FLAG_STATE_CLEARED);
	part = proto_begin(out, PACKET_DEFAULTS);
	proto_number(out, DEFAULTS_CLOCK, SEQUENCE_CLOCK);

	size_t event = proto_begin(out, DEFAULTS_EVENT);

	proto_number(out, EVENT_TRACK, sequence->track);
	proto_end(out, event);
	proto_end(out, part);
	proto_end(out, packet);
}

void perfetto_start_sequence(struct perfetto *perfetto, const struct trace_thread *thread)
{
	struct sequence *sequence = &perfetto->sequences[thread->id];

	sequence->last_ns = perfetto->trace->start_ns;
	sequence->is_interned = g_malloc0(perfetto->trace->functions->len / 8 + 1);
	find_track(perfetto, g_strdup_printf("thread %u", thread->id), &sequence->track);
	put_defaults(perfetto->out, thread, sequence);
	process_track(perfetto, thread);
	if (thread->id == perfetto->trace->threads->len)
		return;

	GString *details = g_string_new(NULL);

	proto_number(details, THREAD_PID, thread->pid);
	proto_number(details, THREAD_TID, thread->tid);
	proto_text(details, THREAD_NAME, thread->name);
	describe_track(perfetto->out, thread, sequence->track, 0, NULL, TRACK_THREAD, details);
}

/* A counter is its process's. Spans of one name nest, but not with calls or with other spans. */
uint64_t perfetto_track_of(struct perfetto *perfetto, const struct trace_thread *thread,
                           enum slice_type type, const char *name)
{
	uint64_t thread_track = sequence_of(perfetto, thread)->track, track;

	if (type == TYPE_INSTANT)
		return thread_track;
	if (type == TYPE_COUNTER) {
		if (find_track(perfetto, g_strdup_printf("counter %u %s", thread->process, name),
		               &track))
			describe_track(perfetto->out, thread, track,
			               process_track(perfetto, thread), name, TRACK_COUNTER,
			               g_string_new(NULL));
	} else if (find_track(perfetto, g_strdup_printf("span %u %s", thread->id, name), &track)) {
		describe_track(perfetto->out, thread, track, thread_track, name, 0, NULL);
	}
	return track;
}

void perfetto_intern_name(struct perfetto *perfetto, const struct trace_thread *thread,
                          uint32_t function)
{
	GString *out = perfetto->out;
	size_t packet = perfetto_begin_packet(out, thread),
	       interned = proto_begin(out, PACKET_INTERNED);
	size_t name = proto_begin(out, INTERNED_NAME);

	proto_number(out, NAME_ID, function + 1);
	proto_text(out, NAME_TEXT, trace_function_name(perfetto->trace, function));
	proto_end(out, name);
	proto_end(out, interned);
	proto_end(out, packet);
}
