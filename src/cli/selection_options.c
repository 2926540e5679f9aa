#include "cli/selection_options.h"

GOptionEntry *selection_options(struct selection *selection)
{
	/* As file names, so that GLib leaves their bytes alone in any locale. */
	const GOptionEntry entries[] = {
		{ "function", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->functions,
		  "Trace only these functions; GLOB@MODULE names a module", "GLOB" },
		{ "notrace", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->excluded,
		  "Never trace these functions", "GLOB" },
		{ "under", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->wanted,
		  "Keep only these functions and the calls below them", "GLOB" },
		{ "lib", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->libraries,
		  "Also trace inside these system libraries", "GLOB" },
		{ "no-libcalls", 0, 0, G_OPTION_ARG_NONE, &selection->no_libcalls,
		  "Leave out calls into system libraries", NULL },
		G_OPTION_ENTRY_NULL,
	};

	return g_memdup2(entries, sizeof(entries));
}

void selection_clear(struct selection *selection)
{
	g_strfreev(selection->functions);
	g_strfreev(selection->excluded);
	g_strfreev(selection->libraries);
	g_strfreev(selection->wanted);
}
