#include "binary/usdt.h"

#include "base/compare.h"

#define NOTE_OWNER "stapsdt"

enum {
	NOTE_VERSION = 3
};

static void add_note(GArray *notes, struct bytes in, uint64_t base)
{
	struct usdt_note note = { .address = take_uint(&in, sizeof(uint64_t)) };
	uint64_t noted_base = take_uint(&in, sizeof(uint64_t));
	/* A prelinked file has moved since its notes were written. */
	uint64_t shift = base && noted_base ? base - noted_base : 0;

	note.semaphore = take_uint(&in, sizeof(uint64_t));
	note.provider = take_terminated(&in);
	note.name = take_terminated(&in);
	note.arguments = take_terminated(&in);
	/* The linker leaves 0 for a function that it has dropped. */
	if (in.overrun || !note.address)
		return;
	note.address += shift;
	note.semaphore += note.semaphore ? shift : 0;
	g_array_append_val(notes, note);
}

GArray *usdt_notes_read(const struct image *image)
{
	GArray *notes = g_array_new(false, false, sizeof(struct usdt_note));
	Elf_Scn *section = image_section(image, ".note.stapsdt");
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	uint64_t base = data ? image_section_header(image, ".stapsdt.base").sh_addr : 0;
	size_t owner, body;
	GElf_Nhdr header;

	for (size_t at = 0;
	     data && data->d_buf && (at = gelf_getnote(data, at, &header, &owner, &body));) {
		const char *bytes = data->d_buf;

		if (header.n_type == NOTE_VERSION && header.n_namesz == sizeof(NOTE_OWNER) &&
		    memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) == 0)
			add_note(notes, bytes_of(bytes + body, header.n_descsz), base);
	}
	g_array_sort(notes, compare_leading_u64);
	return notes;
}

uint64_t variable_address(const struct dynamic *dynamic, const char *name)
{
	const struct image *image = dynamic->image;
	Elf_Scn *section = image_section(image, ".symtab");
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	struct dynamic_symbol exported;
	uint64_t address = 0;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return dynamic_lookup(dynamic, name, &exported) ? exported.address : 0;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (!symbol.st_value ||
		    g_strcmp0(elf_strptr(image->elf, header.sh_link, symbol.st_name), name) != 0)
			continue;
		if (address && address != symbol.st_value)
			return 0;
		address = symbol.st_value;
	}
	return address;
}
