#include "plan/near_misses.h"

#include <string.h>

#include "binary/demangle.h"

enum {
	MAX_COMPARED_LENGTH = 128,
	TOO_FAR = 1000,
};

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[MAX_COMPARED_LENGTH + 1], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

/* A slip of the finger is nearer than a name that only contains what was sought. */
static size_t distance_to(const char *sought, const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	size_t length = strlen(lower), sought_length = strlen(sought);
	size_t slips = sought_length < 5 ? 1 : 2;

	if (length <= MAX_COMPARED_LENGTH && length <= sought_length + slips &&
	    sought_length <= length + slips && edit_distance(sought, lower) <= slips)
		return edit_distance(sought, lower);
	return *sought && strstr(lower, sought) ? MIN(slips + length, TOO_FAR - 1) : TOO_FAR;
}

void near_misses_consider(struct near_misses *misses, const char *symbol)
{
	char *name = demangle(symbol, NAME_SHORT);
	struct miss miss = { name, distance_to(misses->sought, name) };

	for (size_t i = 0; i < MAX_SUGGESTIONS && g_strcmp0(misses->best[i].name, name) != 0; i++) {
		if (miss.distance < misses->best[i].distance) {
			struct miss displaced = misses->best[i];

			misses->best[i] = miss;
			miss = displaced;
		}
	}
	g_free(miss.name);
}

struct near_misses near_misses_seek(const char *glob)
{
	g_auto(GStrv) pieces = g_strsplit_set(glob, "*?", -1);
	g_autofree char *joined = g_strjoinv("", pieces);
	struct near_misses misses = { .sought = g_ascii_strdown(joined, strcspn(joined, "(")) };

	for (size_t i = 0; i < MAX_SUGGESTIONS; i++)
		misses.best[i].distance = TOO_FAR;
	return misses;
}

void near_misses_suggest(GString *remark, struct near_misses *misses)
{
	for (size_t i = 0; i < MAX_SUGGESTIONS && misses->best[i].name; i++) {
		g_string_append_printf(remark, "%s'%s'", i ? " or " : "; did you mean ",
		                       misses->best[i].name);
		g_free(misses->best[i].name);
	}
	if (misses->best[0].distance < TOO_FAR)
		g_string_append_c(remark, '?');
	g_free(misses->sought);
}
