#include "export/gzip.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"

enum {
	SPILL_BYTES = 64 << 10
};

gzFile gzip_open(const struct output *out, bool compresses, GError **error)
{
	gzFile file = gzdopen(dup(out->fd), compresses ? "wb1" : "wbT");

	if (!file)
		fail_errno(error, "cannot write the output");
	return file;
}

static void write_text(gzFile file, struct output *out)
{
	if (!out->error && gzfwrite(out->text->str, 1, out->text->len, file) < out->text->len)
		out->error = errno;
	g_string_truncate(out->text, 0);
}

void gzip_spill(gzFile file, struct output *out)
{
	if (out->text->len >= SPILL_BYTES)
		write_text(file, out);
}

void gzip_close(gzFile file, struct output *out)
{
	write_text(file, out);
	if (gzclose(file) != Z_OK && !out->error)
		out->error = errno;
}
