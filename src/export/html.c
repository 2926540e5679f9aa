/*
 * html.c: one page that holds its own data, style and script. The data is JSON in an element that
 * is never run, and the page's policy lets no other script run and nothing be fetched.
 */
#include "export/page_data.h"

/* The files in export/page, which the build embeds. */
extern const char page_markup[], page_style[], page_script[];

static char *digest_of(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* In JSON a '<' can only be in a string, and without one nothing can close the element. */
static void put_inert(struct output *out, const char *json)
{
	for (const char *next; (next = strchr(json, '<')); json = next + 1) {
		text_append(out->text, json, next - json);
		output_text(out, "\\u003c");
	}
	output_text(out, json);
}

bool export_html(struct export *job, GError **error)
{
	AUTO(output) data = output_new(OUTPUT_IN_MEMORY);
	AUTO(document) document = document_new(data, FORMAT_JSON);

	if (!print_page_data(job, document, error) || !document_finish(document, error))
		return false;

	g_autoptr(GString) markup = g_string_new(page_markup);
	g_autofree char *digest = digest_of(page_script);

	g_string_replace(markup, "@DIGEST@", digest, 1);
	g_string_replace(markup, "@STYLE@", page_style, 1);
	g_string_replace(markup, "@SCRIPT@", page_script, 1);

	g_auto(GStrv) halves = g_strsplit(markup->str, "@DATA@", 2);

	output_text(job->out, halves[0]);
	put_inert(job->out, data->text->str);
	output_text(job->out, halves[1]);
	return true;
}
