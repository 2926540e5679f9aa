#include "base/message.h"

#include <stdio.h>

#include "base/escape.h"

void say(const char *format, ...)
{
	g_autoptr(GString) line = g_string_new("probewire: ");
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	append_printable(line, text);
	g_string_append_c(line, '\n');
	fputs(line->str, stderr);
}
