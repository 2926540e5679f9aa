#include "base/error.h"

#include <errno.h>

GQuark probewire_error_quark(void)
{
	return g_quark_from_static_string("probewire");
}

bool fail(GError **error, enum error_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(PROBEWIRE_ERROR, code, format, args));
	va_end(args);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	const char *cause = g_strerror(errno);
	va_list args;

	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, ERROR_FAILED, "%s: %s", what, cause);
}
