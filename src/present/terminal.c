#include "present/terminal.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

bool is_capable_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

char *put_indent(char *out, uint32_t level)
{
	const size_t chunk = INDENT_LEVELS; /* A fixed size needs no call. */
	size_t spaces = 2 * (level % INDENT_LEVELS);

	if (level >= INDENT_LEVELS)
		out = stpcpy(put_decimal(stpcpy(out, "[+"), level - level % INDENT_LEVELS), "] ");
	for (size_t done = 0; done < spaces; done += chunk)
		memset(out + done, ' ', chunk);
	return out + spaces;
}

size_t display_width(const char *text)
{
	size_t length = strlen(text), width = 0;
	uint64_t word;

	/* Most text is ASCII, and much of a deep tree's is indentation. */
	for (; width + sizeof(word) <= length; width += sizeof(word)) {
		memcpy(&word, text + width, sizeof(word));
		if (word & UINT64_C(0x8080808080808080))
			break;
	}
	while (width < length && (unsigned char)text[width] < 0x80)
		width++;
	for (text += width; *text; text = g_utf8_next_char(text)) {
		gunichar code = g_utf8_get_char(text);

		width += code < 0x80 ? 1 : !g_unichar_iszerowidth(code) + g_unichar_iswide(code);
	}
	return width;
}
