#include "present/terminal.h"

#include <glib.h>
#include <unistd.h>

bool is_capable_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

size_t display_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar code = g_utf8_get_char(text);

		width += code < 0x80 ? 1 : !g_unichar_iszerowidth(code) + g_unichar_iswide(code);
	}
	return width;
}
