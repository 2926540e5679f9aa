/*
 * trace.h: an open trace file: what its records say, and where its blocks of events are.
 * Every id in it has been checked. The events themselves are read through trace/cursor.h.
 *
 * Damage is no error. What can be read is kept, and `problems` says what could not.
 * Strings are as the traced program had them: escape them for display.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/auto.h"
#include "binary/demangle.h"
#include "events/type.h"
#include "trace/format.h"
#include "trace/heap/tables.h"

#define NO_FUNCTION UINT32_MAX
#define TRACE_MAX_NS (UINT64_C(1) << 62)

struct trace_module {
	const char *path, *name, *build_id;
};

struct trace_function {
	const char *symbol;
	const char *name; /* NULL until trace_function_name() is asked */
	const char *file; /* NULL without debug information */
	uint64_t address, size;
	uint32_t module, line;
	uint32_t inlined; /* places where the compiler inlined it */
};

struct trace_site {
	uint32_t function;
	uint32_t caller; /* or NO_FUNCTION */
	uint64_t offset; /* of the return address in the caller */
};

struct trace_process {
	const char *path;
	uint32_t pid, parent_pid;
	bool has_exited; /* never set on one that went on to exec */
	int wait_status;
	uint64_t start_ns; /* of its first block; 0 if it has none */
	uint64_t exit_ns;
	uint64_t alive_ns; /* when it was last known to run; may be 0 */
};

struct trace_thread {
	const char *name;
	uint32_t id, process, pid, tid;
	uint32_t next_sequence;
	uint64_t end_ns; /* of its last block */
};

/* Where a block of events is. A thread's blocks cover its life without gaps. */
struct block_place {
	uint64_t offset;
	uint64_t start_ns;
	uint32_t thread, events;
	uint32_t checksum; /* the low half of its header's */
	bool can_start;    /* the calls open at start_ns are known from it alone */
	bool follows_loss; /* the thread's block before it is missing */
};

struct trace_patching {
	uint64_t found, patched, skipped, unreadable, unexpected, unwritable, ns;
};

struct trace_switch {
	uint64_t ns;
	uint64_t on; /* enum switch_bit */
};

struct trace_end {
	bool is_known;
	uint64_t reason, ns, calls, lost, blocks;
};

struct trace {
	char *path; /* for messages */
	int fd;
	uint64_t size;
	uint32_t version;

	const char *recorder_version;
	GPtrArray *arguments; /* of the traced command */
	bool has_kernel;      /* so its events may hold the kernel's addresses */
	enum trace_clock clock;
	uint64_t start_ns, end_ns; /* they enclose every event */
	uint64_t start_epoch_ns;
	/* In a snapshot that has lost its past, start_ns: earlier events are not shown. Else 0. */
	uint64_t since_ns;
	uint64_t whole_since_ns; /* before this, some of its threads may lack events; or 0 */
	bool misses_allocator;
	uint64_t probe_cost_ps; /* 0 if it was not measured */
	bool has_waits;
	uint64_t lost_switches;
	struct trace_patching patching;
	struct trace_end end;

	GArray *modules, *functions, *sites, *processes, *threads;
	GArray *blocks;         /* of struct block_place, by start_ns */
	GPtrArray *event_types; /* of struct event_type */
	struct trace_heap heap;
	GArray *switches; /* in order of time; none if all was on throughout */
	GPtrArray *notes;
	GPtrArray *problems; /* the first few, as phrases */

	enum name_style name_style; /* set it before the first name is asked for */
	GStringChunk *strings;
};

/* "-" is standard input. Fails if this is no trace, or one of a newer version. */
struct trace *trace_open(const char *path, GError **error);
void trace_free(struct trace *trace);
DEFINE_AUTO(trace)

void trace_add_problem(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As far as is known: damage inside a block of events shows only when it is read. */
static inline bool trace_is_complete(const struct trace *trace)
{
	return trace->problems->len == 0;
}

/* Demangled. It lasts as long as the trace. */
const char *trace_function_name(struct trace *trace, uint32_t id);

static inline struct trace_module *trace_module(const struct trace *trace, uint32_t id)
{
	return &g_array_index(trace->modules, struct trace_module, id);
}

static inline struct trace_function *trace_function(const struct trace *trace, uint32_t id)
{
	return &g_array_index(trace->functions, struct trace_function, id);
}

static inline const char *trace_module_name(const struct trace *trace, uint32_t function)
{
	return trace_module(trace, trace_function(trace, function)->module)->name;
}

static inline struct trace_site *trace_site(const struct trace *trace, uint32_t id)
{
	return &g_array_index(trace->sites, struct trace_site, id);
}

static inline struct trace_process *trace_process(const struct trace *trace, uint32_t id)
{
	return &g_array_index(trace->processes, struct trace_process, id);
}

static inline struct trace_thread *trace_thread(const struct trace *trace, uint32_t id)
{
	return &g_array_index(trace->threads, struct trace_thread, id);
}
