#include "binary/dynamic.h"

#include <string.h>

#include "arch/arch.h"

enum {
	VERSION_HIDDEN = 0x8000,
	/* A real chain has a handful of links; a corrupt one may have no end. */
	MAX_CHAIN_LENGTH = 4096,
	/* The gABI's numbers for packed relocations, which <elf.h> lacks before glibc 2.36. */
	TAG_RELR_SIZE = 35,
	TAG_RELR = 36,
};

static bool take_tag(struct bytes *entries, uint64_t wanted, uint64_t *value)
{
	for (uint64_t tag; (tag = take_uint(entries, 8)) != DT_NULL;) {
		*value = take_uint(entries, 8);
		if (tag == wanted)
			return !entries->overrun;
	}
	return false;
}

static uint64_t tag_value(const struct image *image, uint64_t tag)
{
	struct bytes entries = image->dynamic;
	uint64_t value;

	return take_tag(&entries, tag, &value) ? value : 0;
}

struct dynamic dynamic_of(const struct image *image)
{
	uint64_t strings = tag_value(image, DT_STRTAB), soname = tag_value(image, DT_SONAME);

	return (struct dynamic){
		.image = image,
		.soname = soname ? image_string(image, strings + soname) : NULL,
		.strings = strings,
		.symbols = tag_value(image, DT_SYMTAB),
		.versions = tag_value(image, DT_VERSYM),
		.gnu_hash = tag_value(image, DT_GNU_HASH),
		.sysv_hash = tag_value(image, DT_HASH),
	};
}

bool dynamic_is_library(const struct image *image)
{
	return bytes_left(&image->dynamic) && !image->is_position_dependent &&
	       !(tag_value(image, DT_FLAGS_1) & DF_1_PIE);
}

const char *dynamic_next_needed(const struct dynamic *dynamic, struct bytes *entries)
{
	uint64_t name;

	if (!take_tag(entries, DT_NEEDED, &name))
		return NULL;
	return image_string(dynamic->image, dynamic->strings + name);
}

bool dynamic_symbol_at(const struct dynamic *dynamic, uint32_t index, struct dynamic_symbol *symbol)
{
	const struct image *image = dynamic->image;
	Elf64_Versym version = 0;
	Elf64_Sym raw;

	if (!dynamic->symbols ||
	    !image_read(image, dynamic->symbols + index * sizeof(raw), &raw, sizeof(raw)))
		return false;
	if (dynamic->versions)
		image_read(image, dynamic->versions + index * sizeof(version), &version,
		           sizeof(version));
	*symbol = (struct dynamic_symbol){
		.name = image_string(image, dynamic->strings + raw.st_name) ?: "",
		.address = raw.st_value,
		.size = raw.st_size,
		.type = ELF64_ST_TYPE(raw.st_info),
		.binding = ELF64_ST_BIND(raw.st_info),
		.is_defined = raw.st_shndx != SHN_UNDEF,
		.is_old_version = version & VERSION_HIDDEN,
	};
	return true;
}

uint32_t dynamic_next_at(const struct dynamic *dynamic, uint64_t address, uint32_t index,
                         uint32_t count)
{
	struct bytes in = image_bytes(dynamic->image, dynamic->symbols);

	while (++index < MIN(count, bytes_left(&in) / sizeof(Elf64_Sym))) {
		Elf64_Sym raw;

		memcpy(&raw, in.at + index * sizeof(raw), sizeof(raw));
		if (raw.st_value == address)
			return index;
	}
	return 0;
}

static uint32_t word_at(const struct dynamic *dynamic, uint64_t table, uint64_t index)
{
	uint32_t word;

	image_read(dynamic->image, table + index * sizeof(word), &word, sizeof(word));
	return word;
}

struct gnu_table {
	uint32_t bucket_count, first_symbol;
	uint64_t buckets, chains;
};

static struct gnu_table gnu_table_of(const struct dynamic *dynamic)
{
	uint32_t header[4]; /* buckets, first symbol, words of Bloom filter, its shift */

	image_read(dynamic->image, dynamic->gnu_hash, header, sizeof(header));
	uint64_t buckets = dynamic->gnu_hash + sizeof(header) + header[2] * sizeof(uint64_t);

	return (struct gnu_table){ header[0], header[1], buckets,
		                   buckets + header[0] * sizeof(uint32_t) };
}

uint32_t dynamic_symbol_count(const struct dynamic *dynamic)
{
	if (!dynamic->gnu_hash)
		return dynamic->sysv_hash ? word_at(dynamic, dynamic->sysv_hash, 1) : 0;

	struct gnu_table table = gnu_table_of(dynamic);
	struct bytes in = image_bytes(dynamic->image, table.buckets);
	uint32_t last = 0;

	for (uint32_t i = 0; i < table.bucket_count && !in.overrun; i++) {
		uint32_t first = take_uint(&in, 4);

		last = MAX(last, first);
	}
	if (last < table.first_symbol)
		return table.first_symbol;
	take_bytes(&in, (uint64_t)(last - table.first_symbol) * 4);
	while (!(take_uint(&in, 4) & 1) && !in.overrun)
		last++;
	return last + 1;
}

/* Keeps the better of `*best` and the symbol at `index`. */
static void consider(const struct dynamic *dynamic, uint32_t index, const char *name,
                     struct dynamic_symbol *best)
{
	struct dynamic_symbol symbol;

	if (dynamic_symbol_at(dynamic, index, &symbol) && symbol.address &&
	    strcmp(symbol.name, name) == 0 && (!best->name || best->is_old_version))
		*best = symbol;
}

static void search_gnu(const struct dynamic *dynamic, const char *name, struct dynamic_symbol *best)
{
	struct gnu_table table = gnu_table_of(dynamic);
	uint32_t hash = 5381;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	if (table.bucket_count == 0)
		return;

	uint32_t index = word_at(dynamic, table.buckets, hash % table.bucket_count);

	for (unsigned i = 0; index && i < MAX_CHAIN_LENGTH; i++, index++) {
		uint32_t link = word_at(dynamic, table.chains, index - table.first_symbol);

		if ((link | 1) == (hash | 1))
			consider(dynamic, index, name, best);
		if (link & 1)
			break;
	}
}

static void search_sysv(const struct dynamic *dynamic, const char *name,
                        struct dynamic_symbol *best)
{
	uint64_t bucket_count = word_at(dynamic, dynamic->sysv_hash, 0);

	if (bucket_count == 0)
		return;

	uint32_t index = word_at(dynamic, dynamic->sysv_hash, 2 + elf_hash(name) % bucket_count);

	for (unsigned i = 0; index && i < MAX_CHAIN_LENGTH; i++) {
		consider(dynamic, index, name, best);
		index = word_at(dynamic, dynamic->sysv_hash, 2 + bucket_count + index);
	}
}

bool dynamic_lookup(const struct dynamic *dynamic, const char *name, struct dynamic_symbol *symbol)
{
	*symbol = (struct dynamic_symbol){ 0 };
	if (dynamic->gnu_hash)
		search_gnu(dynamic, name, symbol);
	else if (dynamic->sysv_hash)
		search_sysv(dynamic, name, symbol);
	return symbol->name != NULL;
}

static struct bytes tagged_table(const struct image *image, uint64_t address_tag, uint64_t size_tag)
{
	struct bytes in = image_bytes(image, tag_value(image, address_tag));

	return take_bytes(&in, tag_value(image, size_tag));
}

static void visit_explicit(struct bytes in, relocation_visitor *visit, void *data)
{
	for (; bytes_left(&in) >= sizeof(Elf64_Rela); in.at += sizeof(Elf64_Rela)) {
		Elf64_Rela raw;

		memcpy(&raw, in.at, sizeof(raw));
		visit(&(struct relocation){ raw.r_offset, raw.r_addend, ELF64_R_TYPE(raw.r_info),
		                            ELF64_R_SYM(raw.r_info) },
		      data);
	}
}

/* An even word is an address; an odd one is a bitmap of the 63 words after the last one covered. */
static void visit_packed(const struct image *image, struct bytes in, relocation_visitor *visit,
                         void *data)
{
	uint64_t next = 0;

	while (bytes_left(&in) >= 8) {
		uint64_t word = take_uint(&in, 8);
		bool is_bitmap = word & 1;
		struct relocation relocation = { .at = is_bitmap ? next : word,
			                         .type = ARCH_RELOCATION_RELATIVE };

		next = relocation.at + 8 * (is_bitmap ? 63 : 1);
		for (uint64_t bits = is_bitmap ? word >> 1 : 1; bits; bits >>= 1) {
			if (bits & 1 && image_read(image, relocation.at, &relocation.addend, 8))
				visit(&relocation, data);
			relocation.at += 8;
		}
	}
}

void dynamic_visit_relocations(const struct dynamic *dynamic, relocation_visitor *visit, void *data)
{
	const struct image *image = dynamic->image;

	visit_explicit(tagged_table(image, DT_RELA, DT_RELASZ), visit, data);
	visit_explicit(tagged_table(image, DT_JMPREL, DT_PLTRELSZ), visit, data);
	visit_packed(image, tagged_table(image, TAG_RELR, TAG_RELR_SIZE), visit, data);
}
