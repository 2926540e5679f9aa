/*
 * events.c: Perfetto's TrackEvent packets. Each thread is a sequence with a default track, its
 * own interned names and a clock that counts from its last packet, so a call takes about 22 bytes.
 */
#include "export/fit.h"
#include "export/perfetto/arguments.h"
#include "export/perfetto/tracks.h"

enum {
	MAX_CALL_PACKET = 48
};

ALWAYS_INLINE uint64_t advance(struct sequence *sequence, uint64_t time_ns)
{
	uint64_t delta = time_ns - MIN(time_ns, sequence->last_ns);

	sequence->last_ns += delta;
	return delta;
}

/* Where the packet and its event begin, for end_event(). */
struct open_event {
	size_t packet, event;
};

static struct open_event begin_event(struct perfetto *perfetto, const struct trace_thread *thread,
                                     uint64_t time_ns, enum slice_type type, const char *name)
{
	uint64_t delta = advance(sequence_of(perfetto, thread), time_ns);
	GString *out = perfetto->out;
	struct open_event open = { .packet = perfetto_begin_packet(out, thread) };

	proto_number(out, PACKET_TIME, delta);
	open.event = proto_begin(out, PACKET_EVENT);
	proto_number(out, EVENT_TYPE, type);
	if (type == TYPE_BEGIN || type == TYPE_INSTANT)
		proto_text(out, EVENT_NAME, name);
	return open;
}

static void end_event(struct perfetto *perfetto, struct open_event open)
{
	proto_end(perfetto->out, open.event);
	proto_end(perfetto->out, open.packet);
	timeline_commit(&perfetto->timeline, perfetto->out->str + perfetto->out->len);
}

static void put_firing(void *format, const struct trace_thread *thread,
                       G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	static const uint8_t types[UINT8_MAX + 1] = { [PWIRE_KIND_SPAN_BEGIN] = TYPE_BEGIN,
		                                      [PWIRE_KIND_SPAN_END] = TYPE_END,
		                                      [PWIRE_KIND_COUNTER] = TYPE_COUNTER };
	struct perfetto *perfetto = format;
	enum slice_type type = types[firing->type->kind] ?: TYPE_INSTANT;
	uint64_t track = perfetto_track_of(perfetto, thread, type, firing->type->name);
	struct open_event open =
		begin_event(perfetto, thread, firing->time_ns, type, firing->type->name);

	proto_number(perfetto->out, EVENT_TRACK, track);
	if (type == TYPE_COUNTER) {
		proto_number(perfetto->out, EVENT_COUNT, firing->values->word);
	} else {
		perfetto_put_fields(perfetto->out, firing->type, firing->values);
		perfetto_put_stack(perfetto->out, perfetto->trace, firing->type, firing->stack);
	}
	end_event(perfetto, open);
}

/* The packet of a plain entry or return, whose sizes and keys all take one byte. */
ALWAYS_INLINE void put_slice(struct perfetto *perfetto, const struct trace_thread *thread,
                             uint64_t delta, enum slice_type type, uint32_t function)
{
	uint8_t *packet =
		(uint8_t *)text_reserve(perfetto->timeline.job->out->text, MAX_CALL_PACKET);
	uint8_t *at = packet + 6;

	packet[0] = PROTO_KEY(TRACE_PACKET, WIRE_SIZED);
	packet[2] = PROTO_KEY(PACKET_EVENT, WIRE_SIZED);
	packet[4] = PROTO_KEY(EVENT_TYPE, WIRE_VARINT);
	packet[5] = type;
	if (type == TYPE_BEGIN) {
		*at = PROTO_KEY(EVENT_NAME_ID, WIRE_VARINT);
		at = put_varint(at + 1, function + 1);
	}
	packet[3] = at - packet - 4;
	*at = PROTO_KEY(PACKET_TIME, WIRE_VARINT);
	at = put_varint(at + 1, delta);
	*at = PROTO_KEY(PACKET_SEQUENCE, WIRE_VARINT);
	at = put_varint(at + 1, FIRST_SEQUENCE + thread->id);
	packet[1] = at - packet - 2;
	timeline_commit(&perfetto->timeline, at);
}

static void put_odd_slice(struct perfetto *perfetto, const struct trace_thread *thread,
                          const struct call *call, uint64_t time_ns, enum slice_type type,
                          const char *how)
{
	struct open_event open = begin_event(perfetto, thread, time_ns, type,
	                                     trace_function_name(perfetto->trace, call->function));
	const struct call_fields *fields = call_fields_of(call->values, type == TYPE_END);

	if (how)
		perfetto_put_text(perfetto->out, type == TYPE_BEGIN ? "start" : "end", how);
	if (fields)
		perfetto_put_fields(perfetto->out, fields->type, fields->values);
	if (call->values && type == TYPE_BEGIN)
		perfetto_put_stack(perfetto->out, perfetto->trace, call->values->arguments.type,
		                   call->values->stack);
	end_event(perfetto, open);
}

static void put_entry(void *format, const struct trace_thread *thread, struct call *call,
                      uint64_t time_ns)
{
	struct sequence *sequence = sequence_of(format, thread);
	uint8_t *byte = &sequence->is_interned[call->function / 8], bit = 1 << call->function % 8;

	if (G_UNLIKELY(!(*byte & bit))) {
		perfetto_intern_name(format, thread, call->function);
		*byte |= bit;
	}
	if (G_LIKELY(call->origin == CALL_ENTERED && !call->values))
		put_slice(format, thread, advance(sequence, time_ns), TYPE_BEGIN, call->function);
	else
		put_odd_slice(format, thread, call, time_ns, TYPE_BEGIN, odd_origin(call));
}

static void put_end(void *format, const struct trace_thread *thread, struct call *call,
                    struct call_end end)
{
	if (G_LIKELY(end.fate <= FATE_TAIL_RETURNED && !call->values))
		put_slice(format, thread, advance(sequence_of(format, thread), end.time_ns),
		          TYPE_END, 0);
	else
		put_odd_slice(format, thread, call, end.time_ns, TYPE_END, odd_fate(end.fate));
}

bool export_perfetto(struct export *job, GError **error)
{
	static const struct viewer viewer = { "the Perfetto UI", UINT64_C(2) << 30, 28, false, "" };
	g_autofree struct sequence *sequences =
		g_new0(struct sequence, timeline_threads(job->trace));
	g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct perfetto perfetto = {
		{ job, put_entry, put_end, put_firing, false, NULL },
		job->trace,
		job->out->text,
		sequences,
		tracks,
	};

	check_fit(job, &viewer);

	bool has_walked = timeline_walk(&perfetto.timeline, error);

	for (size_t id = 0; id < timeline_threads(job->trace); id++)
		g_free(sequences[id].is_interned);
	return has_walked;
}
