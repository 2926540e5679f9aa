/*
 * perfetto.c: Perfetto's TrackEvent packets. Each thread is a sequence with a default track, its
 * own interned names and a clock that counts from its last packet, so a call takes about 22 bytes.
 */
#include "base/bytes.h"
#include "events/text.h"
#include "export/fit.h"
#include "export/protobuf.h"
#include "export/timeline.h"
#include "present/call_fields.h"

/* Field numbers, by message, from Perfetto's protos/perfetto/trace. */
/* clang-format off */
enum {
	TRACE_PACKET = 1,
	PACKET_CLOCKS = 6, PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11,
	PACKET_INTERNED = 12, PACKET_FLAGS = 13, PACKET_DEFAULTS = 59, PACKET_TRACK = 60,
	CLOCKS_CLOCK = 1, CLOCKS_PRIMARY = 2,
	CLOCK_ID = 1, CLOCK_TIME = 2, CLOCK_IS_INCREMENTAL = 3,
	DEFAULTS_EVENT = 11, DEFAULTS_CLOCK = 58,
	INTERNED_NAME = 2, NAME_ID = 1, NAME_TEXT = 2,
	TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5,
	TRACK_COUNTER = 8,
	PROCESS_PID = 1, PROCESS_NAME = 6,
	THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5,
	EVENT_ARGUMENT = 4, EVENT_TYPE = 9, EVENT_NAME_ID = 10, EVENT_TRACK = 11, EVENT_NAME = 23,
	EVENT_COUNT = 30,
	ARGUMENT_BOOL = 2, ARGUMENT_UNSIGNED = 3, ARGUMENT_SIGNED = 4, ARGUMENT_REAL = 5,
	ARGUMENT_TEXT = 6, ARGUMENT_POINTER = 7, ARGUMENT_NAME = 10, ARGUMENT_ELEMENT = 12,
};
/* clang-format on */

enum slice_type {
	TYPE_BEGIN = 1,
	TYPE_END,
	TYPE_INSTANT,
	TYPE_COUNTER,
};

enum {
	MONOTONIC_CLOCK = 3,
	SEQUENCE_CLOCK = 64,
	FLAG_STATE_CLEARED = 1,
	FIRST_SEQUENCE = 2, /* 1 is the tracing service's */
	MAX_CALL_PACKET = 48,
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

static size_t begin_packet(GString *out, const struct trace_thread *thread)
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
	size_t packet = begin_packet(out, thread), track = proto_begin(out, PACKET_TRACK);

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
	size_t packet = begin_packet(out, thread), part = proto_begin(out, PACKET_CLOCKS);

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

static void start_sequence(struct perfetto *perfetto, const struct trace_thread *thread)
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

ALWAYS_INLINE struct sequence *sequence_of(struct perfetto *perfetto,
                                           const struct trace_thread *thread)
{
	if (G_UNLIKELY(!perfetto->sequences[thread->id].is_interned))
		start_sequence(perfetto, thread);
	return &perfetto->sequences[thread->id];
}

ALWAYS_INLINE uint64_t advance(struct sequence *sequence, uint64_t time_ns)
{
	uint64_t delta = time_ns - MIN(time_ns, sequence->last_ns);

	sequence->last_ns += delta;
	return delta;
}

static void put_text_argument(GString *out, const char *name, const char *text)
{
	size_t argument = proto_begin(out, EVENT_ARGUMENT);

	proto_text(out, ARGUMENT_NAME, name);
	proto_text(out, ARGUMENT_TEXT, text);
	proto_end(out, argument);
}

static void put_argument(GString *out, const struct field *field, struct value value)
{
	static const unsigned numbers[PWIRE_TYPE_STRING] = { [PWIRE_TYPE_SIGNED] = ARGUMENT_SIGNED,
		                                             [PWIRE_TYPE_BOOL] = ARGUMENT_BOOL,
		                                             [PWIRE_TYPE_POINTER] =
		                                                     ARGUMENT_POINTER };

	if (type_has_data(field->type) || field_label(field, value.word)) {
		g_autofree char *text = value_text(field, value);

		put_text_argument(out, field->name, text);
		return;
	}

	size_t argument = proto_begin(out, EVENT_ARGUMENT);

	proto_text(out, ARGUMENT_NAME, field->name);
	if (field->type == PWIRE_TYPE_FLOAT || field->type == PWIRE_TYPE_DOUBLE)
		proto_double(out, ARGUMENT_REAL, value_double(value));
	else
		proto_number(out, numbers[field->type] ?: ARGUMENT_UNSIGNED, value.word);
	proto_end(out, argument);
}

static void put_arguments(GString *out, const struct event_type *type, const struct value *values)
{
	g_autofree char *message = type->format ? message_of(type, values) : NULL;

	if (message)
		put_text_argument(out, "message", message);
	for (size_t i = 0; i < type->field_count; i++)
		put_argument(out, &type->fields[i], values[i]);
}

static void put_stack(GString *out, struct trace *trace, const struct event_type *type,
                      uint32_t stack)
{
	struct stack_frames frames = whole_stack_frames(trace, stack);

	if (!stack)
		return;

	size_t argument = proto_begin(out, EVENT_ARGUMENT);

	proto_text(out, ARGUMENT_NAME, stack_key(type));
	for (const struct trace_frame *frame; (frame = next_own_frame(&frames));) {
		size_t element = proto_begin(out, ARGUMENT_ELEMENT);

		proto_text(out, ARGUMENT_TEXT, frame->name);
		proto_end(out, element);
	}
	proto_end(out, argument);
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
	struct open_event open = { .packet = begin_packet(out, thread) };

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

/* A counter is its process's. Spans of one name nest, but not with calls or with other spans. */
static uint64_t track_of(struct perfetto *perfetto, const struct trace_thread *thread,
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

static void put_firing(void *format, const struct trace_thread *thread,
                       G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	static const uint8_t types[UINT8_MAX + 1] = { [PWIRE_KIND_SPAN_BEGIN] = TYPE_BEGIN,
		                                      [PWIRE_KIND_SPAN_END] = TYPE_END,
		                                      [PWIRE_KIND_COUNTER] = TYPE_COUNTER };
	struct perfetto *perfetto = format;
	enum slice_type type = types[firing->type->kind] ?: TYPE_INSTANT;
	uint64_t track = track_of(perfetto, thread, type, firing->type->name);
	struct open_event open =
		begin_event(perfetto, thread, firing->time_ns, type, firing->type->name);

	proto_number(perfetto->out, EVENT_TRACK, track);
	if (type == TYPE_COUNTER) {
		proto_number(perfetto->out, EVENT_COUNT, firing->values->word);
	} else {
		put_arguments(perfetto->out, firing->type, firing->values);
		put_stack(perfetto->out, perfetto->trace, firing->type, firing->stack);
	}
	end_event(perfetto, open);
}

static void intern_name(struct perfetto *perfetto, const struct trace_thread *thread,
                        uint32_t function)
{
	GString *out = perfetto->out;
	size_t packet = begin_packet(out, thread), interned = proto_begin(out, PACKET_INTERNED);
	size_t name = proto_begin(out, INTERNED_NAME);

	proto_number(out, NAME_ID, function + 1);
	proto_text(out, NAME_TEXT, trace_function_name(perfetto->trace, function));
	proto_end(out, name);
	proto_end(out, interned);
	proto_end(out, packet);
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
		put_text_argument(perfetto->out, type == TYPE_BEGIN ? "start" : "end", how);
	if (fields)
		put_arguments(perfetto->out, fields->type, fields->values);
	if (call->values && type == TYPE_BEGIN)
		put_stack(perfetto->out, perfetto->trace, call->values->arguments.type,
		          call->values->stack);
	end_event(perfetto, open);
}

static void put_entry(void *format, const struct trace_thread *thread, struct call *call,
                      uint64_t time_ns)
{
	struct sequence *sequence = sequence_of(format, thread);
	uint8_t *byte = &sequence->is_interned[call->function / 8], bit = 1 << call->function % 8;

	if (G_UNLIKELY(!(*byte & bit))) {
		intern_name(format, thread, call->function);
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
