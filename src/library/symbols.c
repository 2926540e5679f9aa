#include "library/symbols.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/fd.h"

struct file {
	const char *start;
	size_t size;
};

/* NULL unless all of it lies in the file. */
static const void *part_of(struct file file, uint64_t offset, uint64_t size)
{
	return offset <= file.size && size <= file.size - offset ? file.start + offset : NULL;
}

static bool holds(struct file file, uint64_t offset, const void *bytes, size_t size)
{
	return part_of(file, offset, size) && memcmp(file.start + offset, bytes, size) == 0;
}

/* The notes have the build id. */
static bool is_as_loaded(struct file file, const struct dl_phdr_info *module)
{
	const ElfW(Ehdr) *header = part_of(file, 0, sizeof(*header));
	const ElfW(Phdr) *segment = module->dlpi_phdr;

	if (!header ||
	    !holds(file, header->e_phoff, segment, module->dlpi_phnum * sizeof(*segment)))
		return false;
	for (; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
		if (segment->p_type == PT_NOTE &&
		    !holds(file, segment->p_offset, (void *)(module->dlpi_addr + segment->p_vaddr),
		           segment->p_filesz))
			return false;
	return true;
}

static bool is_code(const struct dl_phdr_info *module, uint64_t address)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

struct search {
	const struct dl_phdr_info *module;
	const char *name;
	function_visitor *visit;
	void *data;
};

static int search_table(const struct search *search, struct file file, const ElfW(Shdr) * table,
                        const ElfW(Shdr) * strings)
{
	const ElfW(Sym) *symbols = part_of(file, table->sh_offset, table->sh_size);
	size_t name_size = strlen(search->name) + 1;
	int result = 0;

	for (size_t i = 0; symbols && !result && i < table->sh_size / sizeof(*symbols); i++)
		if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_shndx &&
		    holds(file, strings->sh_offset + symbols[i].st_name, search->name, name_size) &&
		    is_code(search->module, symbols[i].st_value))
			result = search->visit(
				(void *)(search->module->dlpi_addr + symbols[i].st_value),
				search->data);
	return result;
}

static int search_file(const struct search *search, struct file file)
{
	const ElfW(Ehdr) *header = (const void *)file.start;
	const ElfW(Shdr) *sections =
		part_of(file, header->e_shoff, header->e_shnum * sizeof(*sections));
	int result = 0;

	for (size_t i = 0; sections && !result && i < header->e_shnum; i++)
		if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
		    sections[i].sh_link < header->e_shnum)
			result = search_table(search, file, &sections[i],
			                      &sections[sections[i].sh_link]);
	return result;
}

int symbols_visit(const struct dl_phdr_info *module, const char *name, function_visitor *visit,
                  void *data)
{
	AUTO_FD int fd = open(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe",
	                      O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return 0;

	struct file file = { mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
		             status.st_size };

	if (file.start == MAP_FAILED)
		return 0;

	int result = is_as_loaded(file, module)
	                     ? search_file(&(struct search){ module, name, visit, data }, file)
	                     : 0;

	munmap((void *)file.start, file.size);
	return result;
}
