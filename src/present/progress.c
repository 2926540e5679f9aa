#include "present/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "present/terminal.h"

enum {
	PATIENCE_US = 500000,
	REDRAW_US = 100000,
};

void show_progress(double share)
{
	static const char bar[] = "##############################";
	static int64_t next_draw_us;
	static bool is_drawn;
	int64_t now_us = g_get_monotonic_time();

	if (share >= 1) {
		if (is_drawn)
			fputs("\r\033[K", stderr);
		is_drawn = false;
		next_draw_us = 0;
	} else if (next_draw_us == 0) {
		next_draw_us =
			is_capable_terminal(STDERR_FILENO) ? now_us + PATIENCE_US : INT64_MAX;
	} else if (now_us >= next_draw_us) {
		int width = sizeof(bar) - 1;

		fprintf(stderr, "\rreading [%-*.*s] %2d%%", width, (int)(share * width), bar,
		        (int)(share * 100));
		is_drawn = true;
		next_draw_us = now_us + REDRAW_US;
	}
}
