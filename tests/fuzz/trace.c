/*
 * Runs the views on a trace made from the input. That is a trace file, whose checksums are then
 * put right, or else a script of blocks and events, which reaches past zstd. Its size picks the
 * command. tests/samples makes a good first corpus; -close_fd_mask=2 silences the views.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "base/fd.h"
#include "base/io.h"
#include "cli/command.h"
#include "trace/cursor.h"
#include "trace/encoder.h"
#include "trace/heap/encode.h"

enum {
	FUNCTIONS = 5,
	SITES = NEAR_SITES + 4,
	THREADS = 4,
	STACKS = 6,
};

static const struct {
	const struct command *command;
	const char *options;
} views[] = {
	{ &report_command, "--format json" },
	{ &report_command, "--sort p99 --since 100ns --until 2us --raw" },
	{ &report_command, "--tree --notrace f1 --depth 5" },
	{ &report_command, "--callers * --format csv --thread 1" },
	{ &replay_command, "--time" },
	{ &replay_command, "--min-time 20ns --under f2 --since 50ns" },
	{ &replay_command, "--returns --parameters" },
	{ &replay_command, "--format json -f f0 -f f3 --process *" },
	{ &export_command, "--to html" },
	{ &export_command, "--to html --notrace f2 --since 30ns" },
	{ &export_command, "--to perfetto --min-time 10ns --viewer-limit 1k" },
	{ &export_command, "--to chrome --until 3us" },
	{ &export_command, "--to pprof --depth 9" },
	{ &export_command, "--to heaptrack" },
	{ &heap_command, "--format json" },
	{ &heap_command, "--kind mmap --since 20ns --until 2us" },
	{ &info_command, "--format table" },
	{ &check_command, "--" },
};

static void write_with_checksums(int fd, struct bytes input)
{
	size_t size = bytes_left(&input);
	g_autofree uint8_t *file = g_memdup2(input.at, size);
	struct block_header header;

	for (size_t at = sizeof(struct file_header); at + sizeof(header) <= size;
	     at += sizeof(header) + header.size) {
		memcpy(&header, file + at, sizeof(header));
		header.payload_checksum = XXH3_64bits(file + at + sizeof(header),
		                                      MIN(header.size, size - at - sizeof(header)));
		header.header_checksum =
			XXH3_64bits(&header, offsetof(struct block_header, header_checksum));
		memcpy(file + at, &header, sizeof(header));
	}
	g_assert_true(write_fully(fd, file, size));
}

static void write_records(struct trace_writer *writer, struct bytes *script)
{
	const uint64_t zero = 0, pid = 1;

	trace_write_record(writer, RECORD_SESSION, "suu", "fuzz", take_uint(script, 1) % 2, zero);
	trace_write_record(writer, RECORD_PROBE_COST, "u", take_uint(script, 1) * 100);
	trace_write_record(writer, RECORD_MODULE, "uss", zero, "/m", "m");
	for (uint64_t id = 0; id < FUNCTIONS; id++)
		trace_write_record(writer, RECORD_FUNCTION, "uuuus", id, zero, id, id,
		                   (char[]){ 'f', '0' + id, 0 });
	for (uint64_t id = 0; id < SITES; id++)
		trace_write_record(writer, RECORD_SITE, "uuuu", id, id % FUNCTIONS, id % 3, id % 2);
	trace_write_record(writer, RECORD_PROCESS, "uu", zero, pid);
	for (uint64_t id = 0; id < THREADS; id++)
		trace_write_record(writer, RECORD_THREAD, "uuu", id, zero, id);
	trace_write_record(writer, RECORD_HEAP, "");
	trace_write_record(writer, RECORD_POOL, "us", zero, "pool");
	for (uint64_t id = 0; id < STACKS; id++) {
		trace_write_record(writer, RECORD_PLACE, "uu", id, id);
		trace_write_record(writer, RECORD_STACK, "uuu", id, id % 3, id);
	}
	trace_write_record(writer, RECORD_EXIT, "uu", pid, take_uint(script, 1));
}

static void write_heap_event(struct encoder *encoder, struct bytes *script)
{
	uint8_t kind = take_uint(script, 1);
	struct heap_event event = { kind % HEAP_OPS, kind / HEAP_OPS % HEAP_FAMILIES,
		                    .stack = kind % STACKS };

	event.block.address = take_varint(script) << 10;
	event.block.requested = take_varint(script);
	event.block.allocated = event.block.requested + kind / 128;
	encoder->heap = encoder->heap ?: heap_encoder_new();
	heap_encode(encoder->heap, &event, take_uint(script, 1));
}

/* Returns its delta. */
static uint64_t write_event(struct encoder *encoder, struct bytes *script)
{
	static const uint8_t operands[OP_ENTER] = {
		[OP_RESUME] = 3, [OP_PAUSE] = 1,    [OP_FILTERED] = 1,
		[OP_LOST] = 1,   [OP_EXTENDED] = 3,
	};
	uint32_t op = take_uint(script, 1);
	uint64_t delta = take_varint(script);

	pens_put(&encoder->pens, op < OP_ENTER ? op : entry_code(op - OP_ENTER), delta);
	for (int i = 0; op < OP_ENTER && i < operands[op]; i++)
		append_varint(encoder->operands, take_varint(script));
	if (op == OP_HEAP)
		write_heap_event(encoder, script);
	return delta;
}

static void write_script(int fd, struct bytes script)
{
	struct trace_writer *writer = trace_writer_new(dup(fd), 0);
	struct block_header headers[THREADS] = { 0 };

	write_records(writer, &script);
	while (bytes_left(&script)) {
		uint32_t choices = take_uint(&script, 1);
		struct block_header *header = &headers[choices % THREADS];
		struct encoder *encoder = encoder_take();

		header->thread = choices % THREADS;
		header->flags = choices & 0x04 ? BLOCK_HAS_STACK : 0;
		header->sequence += !!(choices & 0x08);
		header->start_ns = header->end_ns + (choices & 0x10 ? take_varint(&script) : 0);
		header->ticks = 0;
		for (int left = header->flags ? take_uint(&script, 1) : 0; left > 0; left--)
			append_varint(encoder->stack, take_varint(&script));
		for (int left = take_uint(&script, 1); left > 0 && bytes_left(&script); left--)
			header->ticks += write_event(encoder, &script);
		header->end_ns =
			header->start_ns + (choices & 0x20 ? take_varint(&script) : header->ticks);
		encoder_finish(encoder, writer, *header);
		header->sequence++;
	}
	trace_write_end(writer, END_FINISHED, 0, 0);
	trace_writer_free(writer);
}

/* What visitor.h promises, by thread. */
struct nesting {
	uint32_t depth;
	uint64_t time_ns;
};

static void check_entry(void *view, const struct trace_thread *thread, struct call *call,
                        uint64_t time_ns)
{
	struct nesting *nesting = (struct nesting *)view + thread->id;

	g_assert_true(call->depth == ++nesting->depth && time_ns >= nesting->time_ns);
	nesting->time_ns = time_ns;
}

static void check_end(void *view, const struct trace_thread *thread, struct call *call,
                      struct call_end end)
{
	struct nesting *nesting = (struct nesting *)view + thread->id;

	g_assert_true(call->depth == nesting->depth-- && end.time_ns >= nesting->time_ns);
	g_assert_true(call->self_ns <= end.stint_ns && end.stint_ns <= end.time_ns);
	nesting->time_ns = end.time_ns;
}

static void check_nesting(const char *path)
{
	static const struct visitor visitor = { .enter = check_entry, .leave = check_end };
	AUTO(trace) trace = trace_open(path, NULL);

	if (!trace)
		return;

	g_autofree struct nesting *nestings = g_new0(struct nesting, trace->threads->len);
	AUTO(cursor) cursor = cursor_new(trace, &(struct cursor_options){ .until_ns = UINT64_MAX });

	if (cursor_walk(cursor, &visitor, nestings, NULL))
		for (size_t id = 0; id < trace->threads->len; id++)
			g_assert_true(nestings[id].depth == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = bytes_of(data, size);
	size_t choice = size % G_N_ELEMENTS(views);
	AUTO_FD int fd = memfd_create("trace", 0);
	AUTO_FD int nowhere = open("/dev/null", O_WRONLY);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *line = g_strconcat(views[choice].options, " ", path, NULL);
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autoptr(GError) error = NULL;

	if (bytes_left(&input) > 0 && *input.at == (uint8_t)TRACE_MAGIC[0])
		write_with_checksums(fd, input);
	else
		write_script(fd, input);
	dup2(nowhere, STDOUT_FILENO);
	views[choice].command->run(views[choice].command, words, &error);
	check_nesting(path);
	return 0;
}
