/* printer.h: writes snapshots of histograms in the formats of `hist`. */
#pragma once

#include "aggregate/board.h"
#include "present/table.h"

/* Those of enum output_format, and one more. */
enum {
	FORMAT_KSTATS = FORMAT_CSV + 1
};

struct printer {
	unsigned format;
	bool per_cpu;
	bool is_running; /* intervals come first; JSON then has a histogram a line */
	struct output *out;
	struct document *document; /* for JSON and CSV */
};

/* The first three members are the caller's to set. */
void printer_open(struct printer *printer, int fd);

/* `interval_ns` is 0 for the whole run. */
void printer_print(struct printer *printer, const struct snapshot *snapshot, uint64_t interval_ns);

bool printer_close(struct printer *printer, GError **error);
