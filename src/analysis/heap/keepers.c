#include "analysis/heap/keepers.h"

#include <fnmatch.h>
#include <string.h>

#include "arch/arch.h"
#include "base/error.h"

enum {
	/* What a function allocates further down than this is a cache, not its result. */
	MAX_HANDOVER_DEPTH = 4
};

/* Parts of the names, public or internal, of libc's functions whose caller must free. */
static const char *const handing_over[] = {
	"strdup",    "strndup",   "wcsdup",     "asprintf",     "getline",   "getdelim",
	"realpath",  "getcwd",    "dir_name",   "canonicalize", "fopen",     "fdopen",
	"popen",     "tmpfile",   "memstream",  "fmemopen",     "opendir",   "alloc_dir",
	"scandir",   "fts_",      "glob",       "wordexp",      "regcomp",   "tsearch",
	"hcreate",   "obstack",   "argz_",      "envz_",        "tempnam",   "cpualloc",
	"newlocale", "duplocale", "getifaddrs", "getaddrinfo",  "nameindex", "backtrace_symbols",
};

static bool is_in(const struct trace *trace, const struct trace_frame *frame, const char *module)
{
	return frame && g_str_has_prefix(trace_frame_module(trace, frame), module);
}

static bool is_in_libc(const struct trace *trace, const struct trace_frame *frame)
{
	return is_in(trace, frame, "libc.so.") || is_in(trace, frame, ARCH_LOADER_NAME);
}

/* Libraries whose own code allocates only for itself. */
static bool is_in_tool(const struct trace *trace, const struct trace_frame *frame)
{
	return is_in(trace, frame, "libprobewire") || is_in(trace, frame, "libtcmalloc") ||
	       is_in(trace, frame, "libjemalloc") || is_in(trace, frame, "libmimalloc");
}

bool is_all_in_libc(struct trace *trace, uint32_t stack)
{
	struct stack_frames frames = stack_frames(trace, stack);
	const struct trace_frame *frame;

	while (is_in_libc(trace, frame = stack_frames_next(&frames)))
		continue;
	return stack && !frame;
}

static bool hands_over(const struct trace_frame *entry, unsigned depth)
{
	/* With no symbols, fopen() and its like show only as the function that they jump to. */
	if (strstr(entry->name, "+0x"))
		return depth == 1;
	for (size_t i = 0; i < G_N_ELEMENTS(handing_over); i++)
		if (strstr(entry->name, handing_over[i]))
			return depth <= MAX_HANDOVER_DEPTH;
	return false;
}

/* The C++ library makes strings and the like for its callers, and little for itself. */
static bool is_kept_by_cxx(struct stack_frames *frames, const struct trace_frame *frame)
{
	for (; is_in(frames->trace, frame, "libstdc++."); frame = stack_frames_next(frames))
		if (strstr(frame->name, "sync_with_stdio") ||
		    strstr(frame->name, "ios_base::Init") || strstr(frame->name, "locale::locale"))
			return true;
	return is_in(frames->trace, frame, ARCH_LOADER_NAME);
}

static bool is_kept_by_libc(struct stack_frames *frames, const struct trace_frame *frame)
{
	const struct trace_frame *entry = frame;
	unsigned depth = 0;

	for (; is_in_libc(frames->trace, frame); frame = stack_frames_next(frames), depth++) {
		if (strstr(frame->name, "_doallocate") || !is_in(frames->trace, frame, "libc.so."))
			return true;
		entry = frame;
	}
	return is_in_tool(frames->trace, frame) || !hands_over(entry, depth) ||
	       is_kept_by_cxx(frames, frame);
}

bool is_kept_by_library(struct trace *trace, uint32_t stack)
{
	struct stack_frames frames = stack_frames(trace, stack);
	const struct trace_frame *site = stack_frames_next(&frames);

	if (is_in_libc(trace, site))
		return is_kept_by_libc(&frames, site);
	if (is_in_tool(trace, site))
		return true;
	return is_in(trace, site, "libstdc++.") && is_kept_by_cxx(&frames, site);
}

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool read_suppressions(const char *path, GStrvBuilder *patterns, GError **error)
{
	g_autofree char *text = NULL;
	g_autoptr(GError) cause = NULL;

	if (!g_file_get_contents(path, &text, NULL, &cause))
		return fail(error, ERROR_FAILED, "cannot read the suppressions: %s",
		            cause->message);

	g_auto(GStrv) lines = g_regex_split_simple(
		"\r\n|\r|\n",
		text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		G_REGEX_RAW, 0);

	for (unsigned number = 0; lines[number]; number++) {
		char *line = g_strstrip(lines[number]);

		if (g_str_has_prefix(line, "leak:") && line[strlen("leak:")])
			g_strv_builder_add(patterns, g_strchug(line + strlen("leak:")));
		else if (*line && *line != '#')
			return fail(error, ERROR_FAILED, "%s:%u: a suppression reads leak:PATTERN",
			            path, number + 1);
	}
	return true;
}

struct keepers {
	struct trace *trace;
	GPtrArray *globs;
	GPtrArray *
		needles; /* by glob: text that all its matches hold, which is quicker to rule out */
	GHashTable *verdicts; /* from a frame to 1 + whether it matches */
	GHashTable *paths;    /* of files and modules, to whether they match */
};

/* A pattern matches anywhere unless ^ or $ ties it down, and its only wildcard is the star. */
static char *glob_of(const char *pattern)
{
	GString *glob = g_string_new(*pattern == '^' ? "" : "*");

	for (pattern += *pattern == '^'; *pattern && *pattern != '$'; pattern++) {
		if (strchr("?[\\", *pattern))
			g_string_append_c(glob, '\\');
		g_string_append_c(glob, *pattern);
	}
	return g_string_free(g_string_append(glob, *pattern ? "" : "*"), false);
}

static char *needle_of(const char *pattern)
{
	pattern += *pattern == '^';
	pattern += strspn(pattern, "*");
	return g_strndup(pattern, strcspn(pattern, "*$"));
}

struct keepers *keepers_new(struct trace *trace, GStrv patterns)
{
	struct keepers *keepers = g_new(struct keepers, 1);

	*keepers = (struct keepers){ trace, g_ptr_array_new_with_free_func(g_free),
		                     g_ptr_array_new_with_free_func(g_free),
		                     g_hash_table_new(NULL, NULL),
		                     g_hash_table_new(g_str_hash, g_str_equal) };
	for (; patterns && *patterns; patterns++) {
		g_ptr_array_add(keepers->globs, glob_of(*patterns));
		g_ptr_array_add(keepers->needles, needle_of(*patterns));
	}
	return keepers;
}

void keepers_free(struct keepers *keepers)
{
	g_ptr_array_unref(keepers->globs);
	g_ptr_array_unref(keepers->needles);
	g_hash_table_unref(keepers->verdicts);
	g_hash_table_unref(keepers->paths);
	g_free(keepers);
}

static bool matches_text(const struct keepers *keepers, const char *text)
{
	for (guint i = 0; i < keepers->globs->len; i++)
		if (strstr(text, keepers->needles->pdata[i]) &&
		    fnmatch(keepers->globs->pdata[i], text, 0) == 0)
			return true;
	return false;
}

static bool matches_path(const struct keepers *keepers, const char *path)
{
	void *verdict = NULL;

	if (path && !g_hash_table_lookup_extended(keepers->paths, path, NULL, &verdict)) {
		verdict = GINT_TO_POINTER(matches_text(keepers, path));
		g_hash_table_insert(keepers->paths, (void *)path, verdict);
	}
	return verdict;
}

static bool matches(const struct keepers *keepers, const struct trace_frame *frame)
{
	const struct trace *trace = keepers->trace;
	g_autofree char *signature = demangle(frame->symbol, NAME_WITH_PARAMETERS);
	const struct trace_function *function =
		frame->function == NO_FUNCTION ? NULL : trace_function(trace, frame->function);

	return matches_path(keepers, frame->file) ||
	       (function && matches_path(keepers, trace_module(trace, function->module)->path)) ||
	       matches_text(keepers, frame->name) ||
	       (strcmp(signature, frame->name) != 0 && matches_text(keepers, signature));
}

bool keepers_suppress(struct keepers *keepers, uint32_t stack)
{
	struct stack_frames frames = stack_frames(keepers->trace, keepers->globs->len ? stack : 0);

	for (const struct trace_frame *frame; (frame = stack_frames_next(&frames));) {
		int verdict = GPOINTER_TO_INT(g_hash_table_lookup(keepers->verdicts, frame));

		if (!verdict) {
			verdict = 1 + matches(keepers, frame);
			g_hash_table_insert(keepers->verdicts, (void *)frame,
			                    GINT_TO_POINTER(verdict));
		}
		if (verdict > 1)
			return true;
	}
	return false;
}
