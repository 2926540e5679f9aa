/* tracefs.h: reads what tracefs says of the kernel. Nothing is ever written to it. */
#pragma once

#include <glib.h>

/* The text of a file in it. If it is not mounted, this uses a mount that nobody else can see. */
char *tracefs_read(const char *path, GError **error);
