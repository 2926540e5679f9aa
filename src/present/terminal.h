/* terminal.h: what a terminal can do, and how text takes up room on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether `fd` is a terminal that understands escape sequences. */
bool is_capable_terminal(int fd);

/* The columns that valid UTF-8 takes. */
size_t display_width(const char *text);

enum {
	INDENT_LEVELS = 64,
	INDENT_MAX = 2 * INDENT_LEVELS + sizeof("[+4294967295] "),
};

/*
 * Two spaces a level. Every INDENT_LEVELS it starts again at the left, after the levels skipped:
 * "[+64] ". Needs room for INDENT_MAX bytes; returns the end of what it wrote.
 */
char *put_indent(char *out, uint32_t level);
