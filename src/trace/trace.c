#include "trace/trace.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/io.h"
#include "trace/index.h"

enum {
	MAX_PROBLEMS = 20,
	COPY_SIZE = 1 << 20,
};

static struct trace *trace_new(const char *path)
{
	struct trace *trace = g_new(struct trace, 1);

	*trace = (struct trace){
		.path = g_strdup(path),
		.fd = -1,
		.arguments = g_ptr_array_new(),
		.start_ns = TRACE_MAX_NS,
		.modules = g_array_new(false, false, sizeof(struct trace_module)),
		.functions = g_array_new(false, false, sizeof(struct trace_function)),
		.sites = g_array_new(false, false, sizeof(struct trace_site)),
		.processes = g_array_new(false, false, sizeof(struct trace_process)),
		.threads = g_array_new(false, false, sizeof(struct trace_thread)),
		.blocks = g_array_new(false, false, sizeof(struct block_place)),
		.event_types = g_ptr_array_new_with_free_func((GDestroyNotify)event_type_free),
		.heap = trace_heap_new(),
		.switches = g_array_new(false, false, sizeof(struct trace_switch)),
		.notes = g_ptr_array_new(),
		.problems = g_ptr_array_new_with_free_func(g_free),
		.strings = g_string_chunk_new(64 << 10),
	};
	return trace;
}

void trace_free(struct trace *trace)
{
	fd_clear(&trace->fd);
	g_free(trace->path);
	g_ptr_array_unref(trace->arguments);
	g_array_unref(trace->modules);
	g_array_unref(trace->functions);
	g_array_unref(trace->sites);
	g_array_unref(trace->processes);
	g_array_unref(trace->threads);
	g_array_unref(trace->blocks);
	g_ptr_array_unref(trace->event_types);
	trace_heap_clear(&trace->heap);
	g_array_unref(trace->switches);
	g_ptr_array_unref(trace->notes);
	g_ptr_array_unref(trace->problems);
	g_string_chunk_free(trace->strings);
	g_free(trace);
}

static bool read_file_header(struct trace *trace, struct file_header *header, GError **error)
{
	ssize_t size = read_fully(trace->fd, header, sizeof(*header));

	if (size < 0)
		return fail_errno(error, "cannot read %s", trace->path);
	if (size == 0)
		return fail(error, ERROR_FAILED, "%s is empty; record the trace again",
		            trace->path);
	if (memcmp(header->magic, TRACE_MAGIC, MIN((size_t)size, sizeof(header->magic))) != 0)
		return fail(error, ERROR_FAILED,
		            "%s is not a probewire trace; 'probewire record -- PROGRAM' makes one",
		            trace->path);
	if (size < (ssize_t)sizeof(*header) || header->version == 0)
		return fail(error, ERROR_FAILED,
		            "%s is cut or damaged in its header; record the trace again",
		            trace->path);
	if (header->version > TRACE_VERSION)
		return fail(error, ERROR_FAILED,
		            "%s has format version %u, and this probewire reads up to version %u; "
		            "use a newer probewire",
		            trace->path, header->version, TRACE_VERSION);
	trace->version = header->version;
	return true;
}

static bool fail_to_spool(const struct trace *trace, GError **error)
{
	return fail_errno(error, "cannot keep a copy of %s in %s (set TMPDIR)", trace->path,
	                  g_get_tmp_dir());
}

/* Blocks are read out of order, so what comes through a pipe is kept in a file with no name. */
static bool spool(struct trace *trace, const struct file_header *header, GError **error)
{
	AUTO_FD int source = trace->fd;
	g_autofree char *name = g_build_filename(g_get_tmp_dir(), "probewire-XXXXXX", NULL);
	g_autofree char *buffer = g_malloc(COPY_SIZE);
	ssize_t size = sizeof(*header);

	trace->fd = g_mkstemp(name);
	if (trace->fd < 0)
		return fail_to_spool(trace, error);
	unlink(name);
	for (memcpy(buffer, header, size); size > 0; size = read_fully(source, buffer, COPY_SIZE)) {
		if (!write_fully(trace->fd, buffer, size))
			return fail_to_spool(trace, error);
		trace->size += size;
	}
	return size == 0 || fail_errno(error, "cannot read %s", trace->path);
}

static bool open_file(struct trace *trace, const char *path, GError **error)
{
	struct file_header header;
	struct stat file;

	trace->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	if (trace->fd < 0 && errno == ENOENT)
		return fail(error, ERROR_FAILED,
		            "%s: no such file; 'probewire record -- PROGRAM' makes a trace", path);
	if (trace->fd < 0 || fstat(trace->fd, &file))
		return fail_errno(error, "cannot open %s", trace->path);
	if (isatty(trace->fd))
		return fail(error, ERROR_FAILED, "%s is a terminal; name a trace file",
		            trace->path);
	if (!read_file_header(trace, &header, error))
		return false;
	if (!S_ISREG(file.st_mode) || lseek(trace->fd, 0, SEEK_CUR) != sizeof(header))
		return spool(trace, &header, error);
	trace->size = file.st_size;
	return true;
}

struct trace *trace_open(const char *path, GError **error)
{
	bool is_stdin = g_str_equal(path, "-");
	AUTO(trace) trace = trace_new(is_stdin ? "standard input" : path);

	if (!open_file(trace, is_stdin ? NULL : path, error) || !index_trace(trace, error))
		return NULL;
	return g_steal_pointer(&trace);
}

void trace_add_problem(struct trace *trace, const char *format, ...)
{
	va_list args;

	if (trace->problems->len == MAX_PROBLEMS)
		g_ptr_array_add(trace->problems, g_strdup("there is more damage than is listed"));
	if (trace->problems->len > MAX_PROBLEMS)
		return;
	va_start(args, format);
	g_ptr_array_add(trace->problems, g_strdup_vprintf(format, args));
	va_end(args);
}

const char *trace_function_name(struct trace *trace, uint32_t id)
{
	struct trace_function *function = trace_function(trace, id);

	if (!function->name) {
		g_autofree char *name = demangle(function->symbol, trace->name_style);

		function->name = g_string_chunk_insert(trace->strings, name);
	}
	return function->name;
}
