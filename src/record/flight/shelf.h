/*
 * shelf.h: where snapshots go. The first gets the name that -o gives, and later ones that name and
 * the next number that is free. A file has its name only once it is whole. For one thread at a
 * time.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct shelf {
	const char *path;
	int stream; /* what takes the one snapshot if `path` is no regular file; or -1 */
	bool is_regular;
	uint64_t number; /* of the last name that was tried */
	char *draft;     /* the file that is being written */
};

/* Takes `stream`. Fails if a snapshot could not be written, which must not show only then. */
bool shelf_open(struct shelf *shelf, const char *path, int stream, GError **error);
void shelf_close(struct shelf *shelf);

/* A descriptor for the caller to close, or -1. */
int shelf_begin(struct shelf *shelf, GError **error);

/* Gives the file its name, and returns that. */
char *shelf_keep(struct shelf *shelf, GError **error);

/* Removes the file, unless it was kept. */
void shelf_discard(struct shelf *shelf);
