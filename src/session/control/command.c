#include "session/control/command.h"

#include <errno.h>

#include "base/error.h"

GQuark refusal_quark(void)
{
	return g_quark_from_static_string("probewire-refusal");
}

bool refuse(GError **error, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(REFUSAL, code, format, args));
	va_end(args);
	return false;
}

int refusal_errno(const GError *error)
{
	if (error->domain == REFUSAL)
		return error->code;
	return g_error_matches(error, PROBEWIRE_ERROR, ERROR_USAGE) ? EINVAL : EIO;
}
