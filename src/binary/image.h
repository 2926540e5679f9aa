/*
 * image.h: one ELF file as the loader sees it: its segments, by link-time address.
 * The file is untrusted, so every access is checked. An image does not change once it is open, and
 * any thread may read it; only `elf` is for one thread at a time.
 */
#pragma once

#include <gelf.h>
#include <glib.h>

#include "base/auto.h"
#include "unwind/eh_frame.h"

struct segment {
	uint64_t start, end; /* the part that the file holds */
	const uint8_t *data;
	uint32_t flags; /* PF_* */
};

struct image {
	char *path;
	Elf *elf;
	GBytes *contents;
	GArray *segments;    /* in order of address, and apart */
	uint64_t start, end; /* from the first loaded page to the end of the last segment */
	uint64_t entry;
	bool is_native; /* for our CPU and word size; if not, nothing above is set */
	bool is_position_dependent;
	const char *interpreter; /* or NULL */
	struct bytes dynamic;    /* Elf64_Dyn entries */
	struct frame_tables frames;
	char *build_id; /* in hex, or "" */
};

enum image_storage {
	IMAGE_MAPPED,
	IMAGE_COPIED, /* for a file that may be overwritten while we use it; a huge one is mapped */
};

/* `path` is the name by which it goes, and beside which its debug file is sought. */
struct image *image_open(const char *open_path, const char *path, enum image_storage storage,
                         GError **error);

/* Takes `contents`, which must be writable: libelf decompresses sections by editing headers. */
struct image *image_new(GBytes *contents, const char *path, GError **error);
void image_free(struct image *image);

DEFINE_AUTO(image)

/* A new string, in hex. */
char *build_id_text(struct bytes id);

const struct segment *image_segment(const struct image *image, uint64_t address);

/* From `address` to the end of its segment; empty and overrun if it is in none. */
struct bytes image_bytes(const struct image *image, uint64_t address);

/* Copies `size` bytes. If they are not all there, it fails and `out` is zeroed. */
bool image_read(const struct image *image, uint64_t address, void *out, size_t size);

/* NULL unless a terminated string is there. */
const char *image_string(const struct image *image, uint64_t address);

/* The section after `section` (the first after NULL), with its header and name. */
Elf_Scn *image_next_section(const struct image *image, Elf_Scn *section, GElf_Shdr *header,
                            const char **name);
Elf_Scn *image_section(const struct image *image, const char *name);

/* All zeros if there is no such section. */
GElf_Shdr image_section_header(const struct image *image, const char *name);
