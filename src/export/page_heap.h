/* page_heap.h: the page's data on allocations. Private to page_data.c. */
#pragma once

#include "export/export.h"
#include "export/string_table.h"

bool print_page_heap(struct export *job, struct document *document, struct string_table *names,
                     GError **error);
