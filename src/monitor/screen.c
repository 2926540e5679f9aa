#include "monitor/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/on_demand.h"
#include "present/terminal.h"

#define CALL(name) LOOK_UP(screen->library, name)

enum {
	ESCAPE_DELAY_MS = 50
};

struct screen {
	void *library;
	FILE *input, *output;
	SCREEN *terminal;
	WINDOW *window;
	int columns;
};

static void screen_free(struct screen *screen)
{
	g_clear_pointer(&screen->input, fclose);
	g_clear_pointer(&screen->output, fclose);
	g_free(screen);
}

static bool connect_terminal(struct screen *screen, int output, GError **error)
{
	screen->library = dlopen("libncursesw.so.6", RTLD_LAZY);
	if (!screen->library)
		return fail(error, ERROR_FAILED, "top needs ncurses; install it (%s)", dlerror());
	screen->input = fopen("/dev/tty", "re");
	screen->output = fdopen(dup(output), "w");
	if (!screen->input || !screen->output)
		return fail_errno(error, "cannot use the terminal");
	screen->terminal = CALL(newterm)(NULL, screen->output, screen->input);
	return screen->terminal ||
	       fail(error, ERROR_FAILED, "ncurses does not know this terminal; try TERM=xterm");
}

struct screen *screen_open(int output, GError **error)
{
	struct screen *screen = g_new0(struct screen, 1);

	if (!connect_terminal(screen, output, error)) {
		screen_free(screen);
		return NULL;
	}
	screen->window = *CALL(stdscr);
	CALL(raw)();
	CALL(noecho)();
	CALL(curs_set)(0);
	CALL(set_escdelay)(ESCAPE_DELAY_MS);
	CALL(keypad)(screen->window, true);
	CALL(nodelay)(screen->window, true);
	return screen;
}

void screen_suspend(struct screen *screen)
{
	if (!CALL(isendwin)())
		CALL(endwin)();
}

void screen_close(struct screen *screen)
{
	screen_suspend(screen);
	CALL(delscreen)(screen->terminal);
	screen_free(screen);
}

bool screen_is_ours(const struct screen *screen)
{
	return tcgetpgrp(screen_input(screen)) == getpgrp();
}

int screen_input(const struct screen *screen)
{
	return fileno(screen->input);
}

int screen_key(struct screen *screen)
{
	static const int keys[][2] = {
		{ ERR, PRESSED_NOTHING },
		{ KEY_UP, PRESSED_UP },
		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },
		{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP },
		{ KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },
		{ KEY_END, PRESSED_END },
		{ KEY_ENTER, '\n' },
		{ '\r', '\n' },
	};
	int key = CALL(wgetch)(screen->window);

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	return key;
}

/* Signals are blocked in this process, so ncurses never hears of a new size by itself. */
int screen_begin(struct screen *screen)
{
	struct winsize size;

	if (ioctl(screen_input(screen), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
	    CALL(is_term_resized)(size.ws_row, size.ws_col)) {
		screen_suspend(screen); /* Coming back sets the scrolling region anew. */
		CALL(resizeterm)(size.ws_row, size.ws_col);
	}
	CALL(werase)(screen->window);
	screen->columns = CALL(getmaxx)(screen->window);
	return CALL(getmaxy)(screen->window);
}

void screen_line(struct screen *screen, int line, enum line_style style, const char *text)
{
	static const attr_t attributes[] = {
		[LINE_PLAIN] = A_NORMAL, [LINE_BOLD] = A_BOLD, [LINE_SELECTED] = A_REVERSE
	};
	g_autofree char *fitting =
		g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), screen->columns));

	while (display_width(fitting) > (size_t)screen->columns)
		*g_utf8_prev_char(fitting + strlen(fitting)) = '\0';
	CALL(mvwaddnstr)(screen->window, line, 0, fitting, -1);
	CALL(mvwchgat)(screen->window, line, 0, -1, attributes[style], 0, NULL);
}

void screen_show(struct screen *screen)
{
	CALL(wrefresh)(screen->window);
}
