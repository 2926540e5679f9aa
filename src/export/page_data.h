/*
 * page_data.h: what the script in export/page draws. Its size is bounded, whatever the trace's.
 * Times count from the trace's start. Trees and timelines refer to "names" by index.
 */
#pragma once

#include "export/export.h"

bool print_page_data(struct export *job, struct document *document, GError **error);
