#include "cli/selection_options.h"

#include "events/choice.h"
#include "plan/arguments/request.h"
#include "plan/trigger.h"

void options_add_selection(struct options *options, struct selection *selection)
{
	const struct option_spec specs[] = {
		{ "function", 'f', OPTION_LIST, &selection->functions, "GLOB",
		  "Trace only these functions; GLOB@MODULE names a module" },
		{ "event", 'e', OPTION_LIST, &selection->events, "GLOB",
		  "Trace only these events: 'PROVIDER:NAME [if FILTER]'" },
		{ "notrace", 0, OPTION_LIST, &selection->excluded, "GLOB",
		  "Never trace these functions" },
		{ "under", 0, OPTION_LIST, &selection->wanted, "GLOB",
		  "Keep only these functions and the calls below them" },
		{ "lib", 0, OPTION_LIST, &selection->libraries, "GLOB",
		  "Also trace inside these system libraries" },
		{ "no-libcalls", 0, OPTION_FLAG, &selection->no_libcalls, NULL,
		  "Leave out calls into system libraries" },
		{ 0 },
	};

	options_add(options, specs);
}

void options_add_pause(struct options *options, struct selection *selection)
{
	const struct option_spec specs[] = {
		{ "paused", 0, OPTION_FLAG, &selection->is_paused, NULL,
		  "Start with tracing off; 'probewire ctl' switches it on" },
		{ "delay", 0, OPTION_TIME, &selection->delay_ns, "T", "Switch tracing on after T" },
		{ 0 },
	};

	options_add(options, specs);
}

void selection_settle_pause(struct selection *selection)
{
	selection->is_paused |= selection->delay_ns != 0;
}

bool selection_check(const struct selection *selection, GError **error)
{
	for (char **text = selection->events; text && *text; text++) {
		AUTO(choice) choice = choice_parse(*text, error);

		if (!choice)
			return false;
	}
	for (char **text = selection->values; text && *text; text++) {
		AUTO(value_request) request = value_request_parse(*text, error);

		if (!request)
			return false;
	}
	for (char **text = selection->triggers; text && *text; text++) {
		uint64_t slow_ns;
		g_autofree char *glob = trigger_parse(*text, &slow_ns, error);

		if (!glob)
			return false;
	}
	return true;
}

bool selection_has_filters(const struct selection *selection)
{
	for (char **text = selection->events; text && *text; text++) {
		AUTO(choice) choice = choice_parse(*text, NULL);

		if (choice && choice->filter)
			return true;
	}
	return false;
}

void selection_clear(struct selection *selection)
{
	g_strfreev(selection->functions);
	g_strfreev(selection->excluded);
	g_strfreev(selection->libraries);
	g_strfreev(selection->events);
	g_strfreev(selection->wanted);
	g_strfreev(selection->values);
	g_strfreev(selection->stacks);
	g_strfreev(selection->triggers);
}
