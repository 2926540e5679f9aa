#include "library/copies.h"

#include <string.h>

#include "library/loader.h"
#include "library/lock.h"
#include "library/registry.h"

/* The type changes with rival_finder, or with the layout of a description. */
#define NOTE_OWNER "probewire"
#define NOTE_TYPE 1

typedef const char *rival_finder(const struct pwire_description *tracepoint);

__attribute__((used)) static const char *find_rival(const struct pwire_description *tracepoint)
{
	LOCKED();

	return registry_rival(tracepoint);
}

struct note {
	ElfW(Nhdr) header;
	char owner[12];
	int32_t finder; /* its distance from this field */
};

/* clang-format off */
__asm__(".pushsection .note.probewire, \"a\", %note\n"
        ".balign 4\n"
        ".long 10, 4, " PWIRE_STRING_(NOTE_TYPE) "\n"
        ".asciz \"" NOTE_OWNER "\"\n"
        ".balign 4\n"
        ".long find_rival - .\n"
        ".popsection");
/* clang-format on */

static rival_finder *finder_in(const char *notes, size_t size)
{
	const struct note own = { { sizeof(NOTE_OWNER), sizeof(own.finder), NOTE_TYPE },
		                  NOTE_OWNER,
		                  0 };
	const struct note *note = memmem(notes, size, &own, offsetof(struct note, finder));

	return note ? (rival_finder *)((uintptr_t)&note->finder + note->finder) : NULL;
}

static int ask(struct dl_phdr_info *module, size_t size, void *tracepoint)
{
	(void)size;
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		rival_finder *find =
			segment->p_type == PT_NOTE
				? finder_in((char *)module->dlpi_addr + segment->p_vaddr,
		                            segment->p_memsz)
				: NULL;
		const char *rival = find && find != find_rival ? find(tracepoint) : NULL;

		if (rival)
			return registry_refuse(tracepoint, rival);
	}
	return 0;
}

int copies_check(const struct pwire_description *tracepoint)
{
	return dl_iterate_phdr(ask, (void *)tracepoint);
}
