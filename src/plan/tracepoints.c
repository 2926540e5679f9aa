#include "plan/tracepoints.h"

#include <stdlib.h>

#include "base/compare.h"
#include "events/description.h"

struct plan_array tracepoint_section(const struct image *image, const char *name, size_t item_size)
{
	GElf_Shdr header = image_section_header(image, name);
	const struct segment *segment = image_segment(image, header.sh_addr);

	if (!header.sh_size || !segment || header.sh_size > segment->end - header.sh_addr)
		return (struct plan_array){ 0 };
	return (struct plan_array){ header.sh_addr - image->start, header.sh_size / item_size };
}

GArray *tracepoint_sites_read(const struct image *image)
{
	GArray *sites = g_array_new(false, false, sizeof(struct tracepoint_site));
	GElf_Shdr header = image_section_header(image, PWIRE_SITE_SECTION_);
	struct pwire_site raw;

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

struct enum_search {
	const struct image *image;
	GElf_Shdr section;
	GHashTable *enums;
};

static void read_enum(const struct enum_search *search, uint64_t address)
{
	struct bytes in = image_bytes(search->image, address);
	G_GNUC_UNUSED AUTO(event_type) impostor = take_description(&in, search->enums, NULL);
}

static void follow_relocation(const struct relocation *relocation, void *data)
{
	const struct enum_search *search = data;

	if (relocation->at - search->section.sh_addr < search->section.sh_size)
		read_enum(search, relocation->addend);
}

GHashTable *tracepoint_enums_read(const struct dynamic *dynamic)
{
	const struct image *image = dynamic->image;
	struct enum_search search = { image, image_section_header(image, PWIRE_ENUM_SECTION_),
		                      enums_new() };
	uint64_t pointer;

	if (search.section.sh_size && !image->is_position_dependent)
		dynamic_visit_relocations(dynamic, follow_relocation, &search);
	for (uint64_t at = 0;
	     image->is_position_dependent && at < search.section.sh_size &&
	     image_read(image, search.section.sh_addr + at, &pointer, sizeof(pointer));
	     at += sizeof(pointer))
		read_enum(&search, pointer);
	return search.enums;
}

struct event_type *tracepoint_site_type(const struct image *image,
                                        const struct tracepoint_site *site, GHashTable *enums)
{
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

bool is_library_code(const struct image *image, uint64_t address)
{
	GElf_Shdr header = image_section_header(image, PWIRE_HELPER_SECTION_);

	return address - header.sh_addr < header.sh_size;
}
