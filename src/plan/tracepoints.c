#include "plan/tracepoints.h"

#include <stdlib.h>

#include "base/compare.h"
#include "events/description.h"

GArray *tracepoint_sites_read(const struct image *image)
{
	GArray *sites = g_array_new(false, false, sizeof(struct tracepoint_site));
	Elf_Scn *section = image_section(image, PWIRE_SITE_SECTION_);
	struct pwire_site raw;
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header))
		return sites;
	for (uint64_t at = header.sh_addr; at - header.sh_addr + sizeof(raw) <= header.sh_size &&
	                                   image_read(image, at, &raw, sizeof(raw));
	     at += sizeof(raw)) {
		struct tracepoint_site site = {
			.code = raw.code ? at + offsetof(struct pwire_site, code) + raw.code : 0,
			.target = at + offsetof(struct pwire_site, target) + raw.target,
			.subject = at + offsetof(struct pwire_site, subject) + raw.subject,
			.record = at,
			.is_declared = raw.is_declared,
		};

		if (image_segment(image, at)->flags & PF_W)
			g_array_append_val(sites, site);
	}
	g_array_sort(sites, compare_leading_u64);
	return sites;
}

const struct tracepoint_site *tracepoint_site_at(const GArray *sites, uint64_t address)
{
	if (!sites || sites->len == 0)
		return NULL;
	return bsearch(&address, sites->data, sites->len, sizeof(struct tracepoint_site),
	               compare_leading_u64);
}

struct event_type *tracepoint_site_type(const struct image *image,
                                        const struct tracepoint_site *site)
{
	g_autoptr(GHashTable) enums = enums_new();
	struct bytes in = image_bytes(image, site->subject);

	if (!site->is_declared)
		return take_subject(&in, NULL);
	take_bytes(&in, offsetof(struct pwire_declaration, description));
	return take_description(&in, enums, NULL);
}

enum section_role section_role_of(const char *name)
{
	if (g_str_has_prefix(name, PWIRE_NOTRACE_SECTION_))
		return SECTION_NOTRACE;
	return g_str_equal(name, PWIRE_HELPER_SECTION_) ? SECTION_LIBRARY : SECTION_PLAIN;
}
