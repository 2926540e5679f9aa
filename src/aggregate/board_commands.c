#include "aggregate/board_commands.h"

#include <errno.h>
#include <fnmatch.h>

#include "aggregate/board.h"
#include "aggregate/kstats.h"
#include "base/error.h"
#include "base/escape.h"

/* A name such as operator* stands for itself before it is taken for a glob. */
static bool add_named(GPtrArray *chosen, const GPtrArray *readings, const char *name, bool as_glob)
{
	guint before = chosen->len;

	for (guint i = 0; i < readings->len; i++) {
		const struct reading *reading = readings->pdata[i];
		g_autofree char *shown = printable(reading->series->name);

		if (as_glob ? fnmatch(name, shown, 0) == 0 : g_str_equal(name, shown))
			g_ptr_array_add(chosen, (void *)reading);
	}
	return chosen->len > before;
}

struct choice_of_readings {
	struct snapshot *snapshot;
	GPtrArray *readings;
};

static void choice_clear(struct choice_of_readings *choice)
{
	g_clear_pointer(&choice->readings, g_ptr_array_unref);
	g_clear_pointer(&choice->snapshot, snapshot_free);
}

#define AUTO_CHOICE __attribute__((cleanup(choice_clear))) struct choice_of_readings

/* No names choose all. */
static bool choose(struct choice_of_readings *choice, struct board *board, char **names,
                   GError **error)
{
	choice->readings = g_ptr_array_new();
	choice->snapshot = board_read_all(board);
	if (!choice->snapshot)
		return fail(error, ERROR_FAILED, "the program wrote over probewire's histograms");

	GPtrArray *all = choice->snapshot->readings;

	if (!*names)
		g_ptr_array_extend(choice->readings, all, NULL, NULL);
	for (; *names; names++)
		if (!add_named(choice->readings, all, *names, false) &&
		    !add_named(choice->readings, all, *names, true))
			return refuse(
				error, ENOENT,
				"there is no histogram '%s'; the command 'histograms' lists them",
				*names);
	return true;
}

static bool act(struct board *board, char **names, enum board_action action, GError **error)
{
	AUTO_CHOICE choice = { 0 };

	if (!*names) {
		board_act(board, 0, action);
		return true;
	}
	if (!choose(&choice, board, names, error))
		return false;
	for (guint i = 0; i < choice.readings->len; i++)
		board_act(board, ((struct reading *)choice.readings->pdata[i])->series->id, action);
	return true;
}

static bool start(void *board, char **names, G_GNUC_UNUSED GString *reply, GError **error)
{
	return act(board, names, BOARD_START, error);
}

static bool stop(void *board, char **names, G_GNUC_UNUSED GString *reply, GError **error)
{
	return act(board, names, BOARD_STOP, error);
}

static bool reset(void *board, char **names, G_GNUC_UNUSED GString *reply, GError **error)
{
	return act(board, names, BOARD_RESET, error);
}

static bool list(void *board, char **names, GString *reply, GError **error)
{
	AUTO_CHOICE choice = { 0 };

	if (!choose(&choice, board, names, error))
		return false;
	for (guint i = 0; i < choice.readings->len; i++) {
		append_printable(reply,
		                 ((struct reading *)choice.readings->pdata[i])->series->name);
		g_string_append_c(reply, '\n');
	}
	return true;
}

static bool show(void *board, char **names, GString *reply, GError **error)
{
	AUTO_CHOICE choice = { 0 };

	if (!choose(&choice, board, names, error))
		return false;
	for (guint i = 0; i < choice.readings->len; i++) {
		const struct reading *reading = choice.readings->pdata[i];

		if (*names || reading->total.count || reading->series->is_shown_empty)
			append_kstats(reply, reading, choice.snapshot->cpu_count);
	}
	return true;
}

static bool print_status(void *board, char **none, GString *reply, GError **error)
{
	AUTO_CHOICE choice = { 0 };
	guint stopped = 0;

	if (!choose(&choice, board, none, error))
		return false;
	for (guint i = 0; i < choice.readings->len; i++)
		stopped += ((struct reading *)choice.readings->pdata[i])->is_stopped;
	g_string_append_printf(reply, "histograms: %u\nstopped histograms: %u\n",
	                       choice.readings->len, stopped);
	return true;
}

const struct control_command board_commands[] = {
	{ "status", "", NULL, 0, 0, print_status },
	{ "histograms", "[GLOB...]", "List the histograms", 0, ANY_COUNT, list },
	{ "show", "[NAME...]", "Print these histograms, or all", 0, ANY_COUNT, show },
	{ "stop", "[NAME...]", "Let them take no more samples", 0, ANY_COUNT, stop },
	{ "start", "[NAME...]", "Let them take samples again", 0, ANY_COUNT, start },
	{ "reset", "[NAME...]", "Empty them", 0, ANY_COUNT, reset },
	{ 0 },
};
