/* page_calls.h: the page's data on calls. Private to page_data.c. */
#pragma once

#include "analysis/overview.h"
#include "export/export.h"
#include "export/string_table.h"

struct page {
	struct export *job;
	struct trace *trace;
	struct document *document;
	struct overview *overview;
	struct string_table *names;
	GString *json; /* scratch */
};

void print_page_calls(struct page *page);
