/* list.c: `probewire list`, which shows what `record` would trace, without running anything. */
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "base/units.h"
#include "binary/demangle.h"
#include "binary/dynamic.h"
#include "binary/program.h"
#include "cli/kernel_listing.h"
#include "cli/selection_options.h"
#include "cli/startup_modules.h"
#include "plan/event_listing.h"
#include "plan/listing.h"
#include "session/attach/tracee.h"

/* A shared library cannot be run, but it can be loaded into something that is traced. */
static bool check_traceable(const char *path, GError **error)
{
	AUTO(image) image = image_open(path, path, IMAGE_MAPPED, error);
	g_autofree char *load_first = NULL;

	if (!image)
		return false;
	return dynamic_is_library(image) || program_accepts_preload("", path, &load_first, error);
}

static void print_function(struct document *document, const struct listed_function *listed)
{
	const struct function *function = listed->function;
	struct function_source source =
		listed->is_kernels ? (struct function_source){ 0 } : planner_source(function);
	g_autofree char *name = demangle(function->symbol, NAME_SHORT);
	g_autofree char *base = source.file ? g_path_get_basename(source.file) : NULL;
	g_autofree char *place = base ? g_strdup_printf("%s:%u", base, source.line) : NULL;
	g_autofree char *inlined =
		g_strdup_printf("also inlined at %s", format_counted(source.inlined, "place").text);
	const char *remark = listed->reason ?: source.inlined ? inlined : NULL;
	g_autofree char *label = remark ? g_strdup_printf("%s  (%s)", name, remark) : NULL;

	document_row(document,
	             (const struct cell[]){
			     TEXT_CELL(name),
			     TEXT_CELL(function->module->name),
			     TEXT_CELL(listed->method),
			     TEXT_CELL(listed->reason),
			     FLAG_CELL(listed->is_timed),
			     TEXT_CELL(function->symbol),
			     function->address ? NUMBER_CELL(function->address) : NULL_CELL,
			     function->address ? NUMBER_CELL(function->size) : NULL_CELL,
			     TEXT_CELL(source.file),
			     source.file ? NUMBER_CELL(source.line) : NULL_CELL,
			     source.file ? COUNT_CELL(source.inlined) : NULL_CELL,
			     TEXT_CELL(place),
			     TEXT_CELL(label ?: name),
		     });
}

static const struct heading event_headings[] = {
	{ "name", NULL },    { "module", "Module" }, { "kind", "Kind" }, { "sites", "Sites" },
	{ "skipped", NULL }, { "fields", NULL },     { "reason", NULL }, { NULL, "Event" },
};

static void print_events(struct document *document, const GPtrArray *events)
{
	document_table(document, "events", event_headings, G_N_ELEMENTS(event_headings));
	for (guint i = 0; i < events->len; i++) {
		const struct listed_event *event = events->pdata[i];
		g_autofree char *remark = event->reason
		                                  ? g_strdup_printf("  (%u skipped: %s)",
		                                                    event->skipped, event->reason)
		                                  : g_strdup("");
		g_autofree char *label =
			g_strdup_printf("%s(%s)%s", event->name, event->fields, remark);
		const struct cell cells[] = {
			TEXT_CELL(event->name),     TEXT_CELL(event->module->name),
			TEXT_CELL(event->kind),     COUNT_CELL(event->sites),
			COUNT_CELL(event->skipped), TEXT_CELL(event->fields),
			TEXT_CELL(event->reason),   TEXT_CELL(label),
		};

		document_row(document, cells);
	}
}

static bool print_list(const GArray *list, const GPtrArray *events, enum output_format format,
                       GError **error)
{
	static const struct heading functions[] = {
		{ "name", NULL },     { "module", "Module" }, { "method", "Method" },
		{ "reason", NULL },   { "timed", NULL },      { "symbol", NULL },
		{ "address", NULL },  { "size", NULL },       { "file", NULL },
		{ "line", NULL },     { "inlined", NULL },    { NULL, "Source" },
		{ NULL, "Function" },
	};
	AUTO(output) out = output_new(STDOUT_FILENO);
	AUTO(document) document = document_new(out, format);
	uint64_t timed = 0, skipped = 0;

	if (events->len)
		document_expect_guest(document, event_headings, G_N_ELEMENTS(event_headings));
	document_table(document, "functions", functions, G_N_ELEMENTS(functions));
	for (guint i = 0; i < list->len; i++) {
		const struct listed_function *listed =
			&g_array_index(list, struct listed_function, i);

		print_function(document, listed);
		timed += listed->is_timed;
		skipped += !listed->method;
	}
	print_events(document, events);
	document_fact(document, "timed", "Entry and return", COUNT_CELL(timed));
	document_fact(document, "entry_only", "Entry only",
	              COUNT_CELL(list->len - timed - skipped));
	document_fact(document, "skipped", "Skipped", COUNT_CELL(skipped));
	return document_finish(document, error);
}

static GPtrArray *modules_of(struct planner *planner, const char *name, GError **error)
{
	g_autofree char *path = find_program(name);

	return check_traceable(path, error) ? startup_modules(planner, path, error) : NULL;
}

static bool list_program(const char *name, pid_t pid, const struct selection *selection,
                         enum output_format format, GError **error)
{
	__attribute__((cleanup(kernel_listing_clear))) struct kernel_listing kernel = { 0 };
	AUTO(planner) planner = planner_new(selection);
	g_autoptr(GPtrArray) modules = pid    ? running_modules(planner, pid, error)
	                               : name ? modules_of(planner, name, error)
	                                      : g_ptr_array_new();

	if (!modules ||
	    (selection->kernel && !kernel_listing_read(&kernel, planner, selection, error)))
		return false;

	g_autoptr(GArray) list =
		planner_list(planner, (const struct module *const *)modules->pdata, modules->len);
	g_autoptr(GPtrArray) events = planner_list_events(
		planner, (const struct module *const *)modules->pdata, modules->len);

	if (selection->kernel) {
		kernel_listing_add_functions(&kernel, list);
		kernel_listing_add_events(&kernel, events);
	}
	if (!print_list(list, events, format, error))
		return false;

	g_auto(GStrv) remarks = planner_remarks(planner);

	for (guint i = 0; i < modules->len; i++)
		if (planner_note(modules->pdata[i]))
			say("%s", planner_note(modules->pdata[i]));
	for (char **remark = remarks; *remark; remark++)
		say("%s", *remark);
	return true;
}

static int run_list(const struct command *command, char **words, GError **error)
{
	AUTO_SELECTION struct selection selection = { 0 };
	AUTO(options) options = options_new(command);
	enum output_format format = FORMAT_TABLE;
	pid_t pid = 0;

	options_add_selection(options, &selection);
	options_add(options,
	            (const struct option_spec[]){ { "pid", 'p', OPTION_PID, &pid, "PID",
	                                            "List what this running process has loaded" },
	                                          KERNEL_OPTION(&selection.kernel),
	                                          FORMAT_OPTION(&format),
	                                          { 0 } });

	char **operands = options_parse(options, words, error);

	if (!operands || !selection_check(&selection, error))
		return 1;
	if (g_strv_length(operands) > !pid || (!*operands && !pid && !selection.kernel))
		return !fail(error, ERROR_USAGE, "list takes one program or library, or -p PID");
	return !list_program(operands[0], pid, &selection, format, error);
}

const struct command list_command = {
	.name = "list",
	.operands = "(PROGRAM | -p PID)",
	.summary = "Show what can be traced, by which method, and why not",
	.examples = "  probewire list ./program\n"
		    "  probewire list -p 1234\n"
		    "  probewire list -f 'sqlite3_*' --lib 'libsqlite3*' sqlite3\n"
		    "  probewire list --kernel -f 'vfs_*' -e 'sched:*'\n",
	.run = run_list,
};
