/*
 * Prints the commonest word of a text. It knows nothing of probewire, and the manual traces it.
 * It leaks on purpose: docs/leak.md finds where.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program this small would be inlined into main(), and an inlined call is not traced. */
#define APART static __attribute__((noinline))

struct entry {
	struct entry *next;
	char *word;
	int count;
};

APART char *read_word(FILE *file)
{
	char word[64];

	if (fscanf(file, "%*[^A-Za-z]") == EOF || fscanf(file, "%63[A-Za-z]", word) != 1)
		return NULL;
	word[0] = (char)tolower(word[0]);
	return strdup(word);
}

APART struct entry *find_word(struct entry *list, const char *word)
{
	while (list && strcmp(list->word, word) != 0)
		list = list->next;
	return list;
}

/* Takes over `word`. */
APART struct entry *count_word(struct entry **list, char *word)
{
	struct entry *entry = find_word(*list, word);

	if (!entry) {
		entry = malloc(sizeof(*entry));
		*entry = (struct entry){ .next = *list, .word = word };
		*list = entry;
	}
	entry->count++;
	return entry;
}

int main(void)
{
	struct entry *list = NULL, *best = NULL;

	for (char *word; (word = read_word(stdin));) { /* NOLINT(clang-analyzer-unix.Malloc) */
		struct entry *entry = count_word(&list, word);

		if (!best || entry->count > best->count)
			best = entry;
	}
	if (best)
		printf("%s: %d times\n", best->word, best->count);
	for (struct entry *next; list; list = next) {
		next = list->next;
		free(list->word);
		free(list);
	}
	return 0;
}
