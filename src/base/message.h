/* message.h: what probewire says to its user, on standard error. */
#pragma once

#include <glib.h>

/* Prints "probewire: ..." and a newline in one write, with any control character escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
