/*
 * error.h: errors travel as GError values and main() prints them once.
 * A message names the cause and the remedy; the code decides the exit status.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PROBEWIRE_ERROR (probewire_error_quark())
GQuark probewire_error_quark(void);

enum error_code {
	ERROR_FAILED,
	ERROR_TOLD, /* a failure that another of our processes has explained already */
	ERROR_USAGE,
	ERROR_CANNOT_RUN,
	ERROR_NOT_FOUND,
};

/* Both return false, for `return fail(...)`. fail_errno() appends what errno says. */
bool fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
