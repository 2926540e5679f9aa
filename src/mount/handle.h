/* handle.h: one open file, and how the pieces that are written to it become lines and words. */
#pragma once

#include "mount/files.h"

struct handle {
	struct node node;
	GString *text; /* as of the last read from its start; for a folder, the kernel's entries */
	GString *word; /* what a write ended in, which the next may go on with */
	bool replaces; /* it was opened with ">", and no write has succeeded yet */
	bool has_failed;
};

struct handle *handle_new(struct node node, bool truncates);
void handle_free(struct handle *handle);

bool handle_write(struct handle *handle, struct remote *remote, const char *text, GError **error);

/* At each close, of which a shell makes one before it writes; and after the last. */
bool handle_flush(struct handle *handle, struct remote *remote, GError **error);
bool handle_release(struct handle *handle, struct remote *remote, GError **error);
