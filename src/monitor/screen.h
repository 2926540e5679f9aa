/* screen.h: the terminal as a page of lines and a source of keys. For one thread at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Beyond these, a key is its character. Ctrl-C and Ctrl-Z are keys too. */
enum screen_key {
	PRESSED_NOTHING = -1,
	PRESSED_UP = 0x1000,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
};

enum line_style {
	LINE_PLAIN,
	LINE_BOLD,
	LINE_SELECTED,
};

struct screen;

/* Takes over the terminal that `output` leads to, which must be the controlling one. */
struct screen *screen_open(int output, GError **error);
void screen_close(struct screen *screen);

/* Gives the terminal back, until the next page is shown. */
void screen_suspend(struct screen *screen);
bool screen_is_ours(const struct screen *screen);

/* What to poll for keys. */
int screen_input(const struct screen *screen);
int screen_key(struct screen *screen);

/* Starts a page, and returns how many lines it has. */
int screen_begin(struct screen *screen);

/* `text` is printable UTF-8, and is cut at the edge. */
void screen_line(struct screen *screen, int line, enum line_style style, const char *text);
void screen_show(struct screen *screen);
