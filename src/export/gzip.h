/* gzip.h: sends an output's text through zlib. A failed write shows in the output, as any does. */
#pragma once

#include <zlib.h>

#include "present/output.h"

/* Unless `compresses`, the text goes out as it is. */
gzFile gzip_open(const struct output *out, bool compresses, GError **error);

/* Writes the text once there is enough of it. */
void gzip_spill(gzFile file, struct output *out);
void gzip_close(gzFile file, struct output *out);
