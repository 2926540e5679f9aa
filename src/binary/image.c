#include "binary/image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/fd.h"

enum {
	MAX_COPIED_SIZE = 16 << 20,
	MAX_SEGMENTS = 256,
};

/* Nothing is loaded this high, and sums of lower addresses cannot overflow. */
#define MAX_ADDRESS (UINT64_C(1) << 56)

static struct bytes file_bytes(const struct image *image, uint64_t offset, uint64_t size)
{
	gsize total;
	const void *data = g_bytes_get_data(image->contents, &total);
	struct bytes in = bytes_of(data, total);

	take_bytes(&in, offset);
	return in.overrun ? in : take_bytes(&in, size);
}

static const char *terminated(struct bytes in)
{
	return bytes_left(&in) && memchr(in.at, 0, bytes_left(&in)) ? (const char *)in.at : NULL;
}

static bool add_segment(struct image *image, const GElf_Phdr *header)
{
	struct bytes in = file_bytes(image, header->p_offset, header->p_filesz);
	struct segment segment = {
		.start = header->p_vaddr,
		.end = header->p_vaddr + header->p_filesz,
		.data = in.at,
		.flags = header->p_flags,
	};

	if ((in.overrun && header->p_filesz) || header->p_filesz > header->p_memsz ||
	    header->p_vaddr < image->end || header->p_vaddr > MAX_ADDRESS ||
	    header->p_memsz > MAX_ADDRESS || image->segments->len == MAX_SEGMENTS)
		return false;
	if (image->segments->len == 0)
		image->start = header->p_vaddr & -(uint64_t)getpagesize();
	image->end = header->p_vaddr + header->p_memsz;
	g_array_append_val(image->segments, segment);
	return true;
}

char *build_id_text(struct bytes id)
{
	GString *hex = g_string_new(NULL);

	while (bytes_left(&id))
		g_string_append_printf(hex, "%02x", (unsigned)take_uint(&id, 1));
	return g_string_free(hex, FALSE);
}

static void find_build_id(struct image *image, struct bytes notes, uint64_t alignment)
{
	uint64_t mask = alignment == 8 ? 7 : 3;

	while (!image->build_id && bytes_left(&notes)) {
		uint64_t name_size = take_uint(&notes, 4), size = take_uint(&notes, 4);
		uint64_t type = take_uint(&notes, 4);
		struct bytes name = take_bytes(&notes, name_size);

		take_bytes(&notes, -(sizeof(Elf64_Nhdr) + name_size) & mask);
		struct bytes id = take_bytes(&notes, size);

		if (!notes.overrun && type == NT_GNU_BUILD_ID &&
		    g_strcmp0(terminated(name), ELF_NOTE_GNU) == 0)
			image->build_id = build_id_text(id);
		take_bytes(&notes, -size & mask);
	}
}

static bool read_program_headers(struct image *image)
{
	size_t count;

	if (elf_getphdrnum(image->elf, &count) != 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(image->elf, i, &header))
			return false;

		struct bytes in = file_bytes(image, header.p_offset, header.p_filesz);

		if (header.p_type == PT_LOAD && !add_segment(image, &header))
			return false;
		if (header.p_type == PT_INTERP)
			image->interpreter = terminated(in);
		else if (header.p_type == PT_DYNAMIC)
			image->dynamic = in;
		else if (header.p_type == PT_NOTE)
			find_build_id(image, in, header.p_align);
		else if (header.p_type == PT_GNU_EH_FRAME)
			image->frames.header = header.p_vaddr;
	}
	return true;
}

static void find_frame_tables(struct image *image)
{
	uint64_t header = image->frames.header;
	const struct segment *segment = header ? image_segment(image, header) : NULL;

	image->frames = (struct frame_tables){ 0 };
	if (segment)
		image->frames = (struct frame_tables){ .data = segment->data,
			                               .size = segment->end - segment->start,
			                               .address = segment->start,
			                               .header = header };
}

struct image *image_new(GBytes *contents, const char *path, GError **error)
{
	AUTO(image) image = g_new0(struct image, 1);
	gsize size;
	char *data = (char *)g_bytes_get_data(contents, &size);
	GElf_Ehdr header;

	image->path = g_strdup(path);
	image->contents = contents;
	image->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
	elf_version(EV_CURRENT);
	image->elf =
		size >= SELFMAG && !memcmp(data, ELFMAG, SELFMAG) ? elf_memory(data, size) : NULL;
	if (!image->elf || !gelf_getehdr(image->elf, &header)) {
		fail(error, ERROR_FAILED, "%s is not an ELF program or library", path);
		return NULL;
	}

	image->is_native = header.e_ident[EI_CLASS] == ELFCLASS64 &&
	                   header.e_ident[EI_DATA] == ELFDATA2LSB &&
	                   header.e_machine == ARCH_ELF_MACHINE;
	image->is_position_dependent = header.e_type == ET_EXEC;
	image->entry = header.e_entry;
	if (image->is_native && !read_program_headers(image)) {
		fail(error, ERROR_FAILED, "%s is cut short or damaged; build or install it again",
		     path);
		return NULL;
	}
	find_frame_tables(image);
	if (!image->build_id)
		image->build_id = g_strdup("");
	return g_steal_pointer(&image);
}

static GBytes *load(const char *path, enum image_storage storage)
{
	/* Opening a pipe must not wait for a writer. */
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode))
		return g_bytes_new(NULL, 0);
	if (storage == IMAGE_COPIED && status.st_size <= MAX_COPIED_SIZE) {
		g_autofree void *copy = g_malloc(status.st_size);
		ssize_t size = read(fd, copy, status.st_size);

		return size < 0 ? NULL : g_bytes_new_take(g_steal_pointer(&copy), size);
	}

	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, TRUE, NULL);

	return file ? g_mapped_file_get_bytes(file) : NULL;
}

struct image *image_open(const char *open_path, const char *path, enum image_storage storage,
                         GError **error)
{
	GBytes *contents = load(open_path, storage);

	if (!contents) {
		fail_errno(error, "cannot read %s", path);
		return NULL;
	}
	return image_new(contents, path, error);
}

void image_free(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	g_bytes_unref(image->contents);
	g_array_unref(image->segments);
	g_free(image->build_id);
	g_free(image->path);
	g_free(image);
}

const struct segment *image_segment(const struct image *image, uint64_t address)
{
	for (guint i = 0; i < image->segments->len; i++) {
		const struct segment *segment = &g_array_index(image->segments, struct segment, i);

		if (segment->start <= address && address < segment->end)
			return segment;
	}
	return NULL;
}

struct bytes image_bytes(const struct image *image, uint64_t address)
{
	const struct segment *segment = image_segment(image, address);

	if (!segment)
		return (struct bytes){ .overrun = true };
	return bytes_of(segment->data + (address - segment->start), segment->end - address);
}

bool image_read(const struct image *image, uint64_t address, void *out, size_t size)
{
	struct bytes in = image_bytes(image, address);

	if (!in.at || bytes_left(&in) < size) {
		memset(out, 0, size);
		return false;
	}
	memcpy(out, in.at, size);
	return true;
}

const char *image_string(const struct image *image, uint64_t address)
{
	return terminated(image_bytes(image, address));
}

Elf_Scn *image_next_section(const struct image *image, Elf_Scn *section, GElf_Shdr *header,
                            const char **name)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names) != 0)
		return NULL;
	section = elf_nextscn(image->elf, section);
	if (!section || !gelf_getshdr(section, header))
		return NULL;
	*name = elf_strptr(image->elf, names, header->sh_name) ?: "";
	return section;
}

Elf_Scn *image_section(const struct image *image, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	const char *found;

	while ((section = image_next_section(image, section, &header, &found)))
		if (header.sh_type != SHT_NOBITS && strcmp(found, name) == 0)
			break;
	return section;
}

GElf_Shdr image_section_header(const struct image *image, const char *name)
{
	Elf_Scn *section = image_section(image, name);
	GElf_Shdr header;

	return section && gelf_getshdr(section, &header) ? header : (GElf_Shdr){ 0 };
}
