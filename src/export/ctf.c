/*
 * ctf.c: the Common Trace Format 1.8: a folder with a stream for each thread, and the metadata,
 * which is written last. Only one packet is in memory, and a stream is open only to take one.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/fd.h"
#include "base/io.h"
#include "events/text.h"
#include "export/timeline.h"
#include "present/call_fields.h"
#include "present/names.h"

#define STREAM_PREFIX "thread-"
#define PACKET_MAGIC UINT32_C(0xc1fc1fc1)

enum {
	PACKET_SIZE = 256 << 10,
};

/* Event classes. One for each type of event follows. */
enum {
	CLASS_ENTRY,
	CLASS_EXIT,
	FIRST_EVENT_CLASS
};

struct __attribute__((packed)) packet_head {
	uint32_t magic;
	uint64_t begin_ns, end_ns, content_bits, packet_bits;
	uint32_t pid, tid;
};

static const char preamble[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
	"typealias integer { size = 64; align = 8; signed = true; } := s64;\n"
	"typealias integer { size = 64; align = 8; signed = false; base = 16; } := address;\n"
	"typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real;\n"
	"trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; "
	"};\n"
	"env { tracer_name = \"probewire\"; };\n";

static const char layout[] =
	"typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; }"
	" := time;\n"
	"stream {\n"
	"\tpacket.context := struct { time timestamp_begin; time timestamp_end; u64 content_size;\n"
	"\t\tu64 packet_size; u32 pid; u32 tid; string thread; };\n"
	"\tevent.header := struct { u32 id; time timestamp; };\n"
	"};\n"
	"event { id = 0; name = \"func_entry\"; fields := struct { string name; string how; }; };\n"
	"event { id = 1; name = \"func_exit\"; fields := struct { string name; string how; }; };\n";

struct ctf {
	struct timeline timeline;
	int folder;
	struct names *names;
	GString *packet, *metadata;
	GHashTable *classes; /* ids, by type */
	const struct trace_thread *thread;
	struct packet_head head;
};

static void append_to_file(struct ctf *ctf, const char *name, const GString *bytes)
{
	AUTO_FD int fd = openat(ctf->folder, name,
	                        O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);

	if (fd >= 0 && write_fully(fd, bytes->str, bytes->len))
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

static void append_canonical(GString *out, const char *name, const char *punctuation)
{
	for (; *name; name++)
		g_string_append_c(out, g_ascii_isalnum(*name) || strchr(punctuation, *name) ? *name
		                                                                            : '_');
}

static bool is_text(const struct field *field)
{
	return type_has_data(field->type) || field->labels;
}

static const char *type_name(const struct field *field)
{
	static const char *const names[PWIRE_TYPE_STRING] = {
		[PWIRE_TYPE_SIGNED] = "s64",
		[PWIRE_TYPE_POINTER] = "address",
		[PWIRE_TYPE_FLOAT] = "real",
		[PWIRE_TYPE_DOUBLE] = "real",
	};

	return is_text(field) ? "string" : names[field->type] ?: "u64";
}

static void declare_fields(GString *text, const struct event_type *type)
{
	g_string_append(text, type->format ? "string message; " : "");
	for (size_t i = 0; i < type->field_count; i++) {
		/* Readers drop the underscore, which lets a keyword be a name. */
		g_string_append_printf(text, "%s _", type_name(&type->fields[i]));
		append_canonical(text, type->fields[i].name, "");
		g_string_append(text, "; ");
	}
}

/* `type` is NULL for an entry that has no arguments. */
static void declare_class(GString *text, uint32_t class, const struct event_type *type,
                          bool has_stack)
{
	bool is_call = !type || kind_is_of_call(type->kind);

	g_string_append_printf(text, "event { id = %u; name = \"", class);
	if (is_call) {
		g_string_append(text,
		                type && type->kind == KIND_RESULT ? "func_exit" : "func_entry");
	} else {
		append_canonical(text, type->name, ":.-");
		g_string_append(text, type->kind == PWIRE_KIND_SPAN_BEGIN ? "_begin"
		                      : type->kind == PWIRE_KIND_SPAN_END ? "_end"
		                                                          : "");
	}
	g_string_append(text, "\"; fields := struct { ");
	if (has_stack) {
		g_string_append(text, "struct { u32 depth; string frames[depth]; } ");
		append_canonical(text, stack_key(type), "");
		g_string_append(text, "; ");
	}
	g_string_append(text, is_call ? "string name; string how; " : "");
	if (type) {
		declare_fields(g_string_append(text, is_call ? "struct { " : ""), type);
		g_string_append(text, is_call ? "} values; " : "");
	}
	g_string_append(text, "}; };\n");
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
		declare_class(ctf->metadata, class, type, stack);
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
		g_autofree char *text =
			is_text(&type->fields[i]) ? value_text(&type->fields[i], values[i]) : NULL;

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

static bool is_ours(const char *name)
{
	return g_str_equal(name, "metadata") ||
	       g_regex_match_simple("^" STREAM_PREFIX "[0-9]+$", name, 0, 0);
}

/* An earlier export is replaced, but a folder that holds anything else is left alone. */
static bool empty_folder(const char *path, int folder, GError **error)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, error);
	const char *name;

	if (!listing)
		return false;
	while ((name = g_dir_read_name(listing)))
		if (!is_ours(name))
			return fail(error, ERROR_FAILED,
			            "%s holds other files, such as %s; name a new folder with -o",
			            path, name);
	for (g_dir_rewind(listing); (name = g_dir_read_name(listing));)
		if (unlinkat(folder, name, 0))
			return fail_errno(error, "cannot replace %s/%s", path, name);
	return true;
}

static void start_metadata(GString *metadata, const struct trace *trace)
{
	const uint64_t second = 1000000000;
	uint64_t offset_ns = trace->start_epoch_ns - MIN(trace->start_epoch_ns, trace->start_ns);

	g_string_append_printf(metadata,
	                       "%sclock { name = monotonic; freq = %" PRIu64 "; offset_s = %" PRIu64
	                       "; offset = %" PRIu64 "; absolute = true; };\n%s",
	                       preamble, second, offset_ns / second, offset_ns % second, layout);
}

bool export_ctf(struct export *job, GError **error)
{
	bool exists = mkdir(job->path, 0777) == 0 || errno == EEXIST;
	AUTO_FD int folder = exists ? open(job->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (folder < 0)
		return fail_errno(error, "cannot make the folder %s; name another with -o",
		                  job->path);
	if (!empty_folder(job->path, folder, error))
		return false;

	g_autofree struct names *names = names_new(job->trace, append_printable);
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) metadata = g_string_new(NULL);
	g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
	struct ctf ctf = {
		.timeline = { job, put_entry, put_end, put_firing, true, NULL },
		.folder = folder,
		.names = names,
		.packet = packet,
		.metadata = metadata,
		.classes = classes,
	};

	start_metadata(metadata, job->trace);
	if (!timeline_walk(&ctf.timeline, error))
		return false;
	end_packet(&ctf);
	append_to_file(&ctf, "metadata", metadata);
	return true;
}
