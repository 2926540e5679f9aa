/* draft.h: a file under a hidden name, which takes another's place only once it is whole. */
#pragma once

#include <sys/types.h>

/* Where a file written to `path` would lie, behind any symbolic links. It need not exist. */
char *link_target(const char *path);

/* Makes a draft in the folder of `path` and names it in `*draft`. Fails as open() does. */
int draft_create(const char *path, mode_t mode, char **draft);

/* Removes the draft, if there is one, and forgets its name. */
void draft_discard(char **draft);
