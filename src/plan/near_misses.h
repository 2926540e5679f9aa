/* near_misses.h: the names nearest to a glob that matched nothing, for "did you mean". */
#pragma once

#include <glib.h>

enum {
	MAX_SUGGESTIONS = 3
};

/* The nearest comes first. */
struct near_misses {
	char *sought; /* in lower case, without wildcards */
	struct miss {
		char *name;
		size_t distance;
	} best[MAX_SUGGESTIONS];
};

struct near_misses near_misses_seek(const char *glob);
void near_misses_consider(struct near_misses *misses, const char *symbol);

/* Appends them to `remark`, and uses `misses` up. */
void near_misses_suggest(GString *remark, struct near_misses *misses);
