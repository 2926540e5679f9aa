/*
 * streams.c: the Common Trace Format 1.8: a folder with a stream for each thread, and the metadata,
 * which is written last. Only one packet is in memory, and a stream is open only to take one.
 */
#include <errno.h>

#include "base/escape.h"
#include "events/text.h"
#include "export/ctf/folder.h"
#include "export/ctf/metadata.h"
#include "export/timeline.h"
#include "present/call_fields.h"
#include "present/names.h"

#define PACKET_MAGIC UINT32_C(0xc1fc1fc1)

enum {
	PACKET_SIZE = 256 << 10,
};

struct __attribute__((packed)) packet_head {
	uint32_t magic;
	uint64_t begin_ns, end_ns, content_bits, packet_bits;
	uint32_t pid, tid;
};

struct ctf {
	struct timeline timeline;
	const struct ctf_folder *folder;
	struct names *names;
	GString *packet, *metadata;
	GHashTable *classes; /* ids, by type */
	const struct trace_thread *thread;
	struct packet_head head;
};

static void append_to_file(struct ctf *ctf, const char *name, const GString *bytes)
{
	if (ctf_folder_append(ctf->folder, name, bytes))
		return;
	ctf->timeline.job->out->error = errno;
	timeline_flush(&ctf->timeline);
}

static void end_packet(struct ctf *ctf)
{
	if (!ctf->thread)
		return;

	g_autofree char *name = g_strdup_printf(STREAM_PREFIX "%u", ctf->thread->id);

	ctf->head.content_bits = ctf->head.packet_bits = 8 * ctf->packet->len;
	memcpy(ctf->packet->str, &ctf->head, sizeof(ctf->head));
	append_to_file(ctf, name, ctf->packet);
}

static void put_text(GString *packet, const char *text)
{
	append_printable(packet, text);
	g_string_append_c(packet, '\0');
}

static void begin_event(struct ctf *ctf, const struct trace_thread *thread, uint32_t class,
                        uint64_t time_ns)
{
	const struct __attribute__((packed)) {
		uint32_t class;
		uint64_t time_ns;
	} header = { class, time_ns };

	if (thread != ctf->thread || ctf->packet->len >= PACKET_SIZE) {
		end_packet(ctf);
		ctf->thread = thread;
		ctf->head = (struct packet_head){ .magic = PACKET_MAGIC,
			                          .begin_ns = time_ns,
			                          .pid = thread->pid,
			                          .tid = thread->tid };
		put_text(g_string_set_size(ctf->packet, sizeof(ctf->head)), thread->name);
	}
	ctf->head.end_ns = time_ns;
	g_string_append_len(ctf->packet, (const char *)&header, sizeof(header));
}

static void put_stack(struct ctf *ctf, uint32_t stack)
{
	struct stack_frames frames = whole_stack_frames(ctf->timeline.job->trace, stack);
	size_t start = ctf->packet->len;
	uint32_t count = 0;

	g_string_set_size(ctf->packet, start + sizeof(count));
	for (const struct trace_frame *frame; (frame = next_own_frame(&frames)); count++)
		put_text(ctf->packet, frame->name);
	memcpy(ctf->packet->str + start, &count, sizeof(count));
}

/* Each type has a class with a stack and one without, which are declared when first needed. */
static void begin_typed_event(struct ctf *ctf, const struct trace_thread *thread, uint64_t time_ns,
                              const struct event_type *type, uint32_t stack)
{
	void *key = GSIZE_TO_POINTER((uintptr_t)type + (stack != 0));
	uint32_t class = GPOINTER_TO_UINT(g_hash_table_lookup(ctf->classes, key));

	if (!class) {
		class = FIRST_EVENT_CLASS + g_hash_table_size(ctf->classes);
		g_hash_table_insert(ctf->classes, key, GUINT_TO_POINTER(class));
		ctf_declare_class(ctf->metadata, class, type, stack);
	}
	begin_event(ctf, thread, class, time_ns);
	if (stack)
		put_stack(ctf, stack);
}

static void put_fields(GString *packet, const struct event_type *type, const struct value *values)
{
	if (type->format) {
		g_autofree char *message = message_of(type, values);

		put_text(packet, message);
	}
	for (size_t i = 0; i < type->field_count; i++) {
		g_autofree char *text = ctf_is_text(&type->fields[i])
		                                ? value_text(&type->fields[i], values[i])
		                                : NULL;

		if (text)
			put_text(packet, text);
		else
			g_string_append_len(packet, (const char *)&values[i].word,
			                    sizeof(values[i].word));
	}
}

static void put_call(struct ctf *ctf, const struct trace_thread *thread, const struct call *call,
                     uint32_t class, uint64_t time_ns, const char *how)
{
	struct name name = names_get(ctf->names, call->function);
	const struct call_fields *fields = call_fields_of(call->values, class == CLASS_EXIT);
	uint32_t stack = call->values && class == CLASS_ENTRY ? call->values->stack : 0;

	if (fields || stack)
		begin_typed_event(ctf, thread, time_ns, fields ? fields->type : NULL, stack);
	else
		begin_event(ctf, thread, class, time_ns);
	g_string_append_len(ctf->packet, name.text, name.size + 1);
	g_string_append_len(ctf->packet, how, strlen(how) + 1);
	if (fields)
		put_fields(ctf->packet, fields->type, fields->values);
}

static void put_entry(void *ctf, const struct trace_thread *thread, struct call *call,
                      uint64_t time_ns)
{
	put_call(ctf, thread, call, CLASS_ENTRY, time_ns, odd_origin(call) ?: "call");
}

static void put_end(void *ctf, const struct trace_thread *thread, struct call *call,
                    struct call_end end)
{
	put_call(ctf, thread, call, CLASS_EXIT, end.time_ns, odd_fate(end.fate) ?: "return");
}

static void put_firing(void *format, const struct trace_thread *thread,
                       G_GNUC_UNUSED struct call *top, const struct firing *firing)
{
	struct ctf *ctf = format;

	begin_typed_event(ctf, thread, firing->time_ns, firing->type, firing->stack);
	put_fields(ctf->packet, firing->type, firing->values);
}

bool export_ctf(struct export *job, GError **error)
{
	__attribute__((cleanup(ctf_folder_close))) struct ctf_folder folder = { .fd = -1 };

	if (!ctf_folder_open(&folder, job->path, error))
		return false;

	g_autofree struct names *names = names_new(job->trace, append_printable);
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) metadata = g_string_new(NULL);
	g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
	struct ctf ctf = {
		.timeline = { job, put_entry, put_end, put_firing, true, NULL },
		.folder = &folder,
		.names = names,
		.packet = packet,
		.metadata = metadata,
		.classes = classes,
	};

	ctf_start_metadata(metadata, job->trace);
	if (!timeline_walk(&ctf.timeline, error))
		return false;
	end_packet(&ctf);
	append_to_file(&ctf, "metadata", metadata);
	return job->out->error || ctf_folder_keep(&folder, error);
}
