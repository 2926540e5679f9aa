#include "cli/selection_options.h"

void options_add_selection(struct options *options, struct selection *selection)
{
	const struct option_spec specs[] = {
		{ "function", 'f', OPTION_LIST, &selection->functions, "GLOB",
		  "Trace only these functions; GLOB@MODULE names a module" },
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

void selection_clear(struct selection *selection)
{
	g_strfreev(selection->functions);
	g_strfreev(selection->excluded);
	g_strfreev(selection->libraries);
	g_strfreev(selection->wanted);
}
