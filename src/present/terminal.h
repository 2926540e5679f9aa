/* terminal.h: what a terminal can do, and how text takes up room on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether `fd` is a terminal that understands escape sequences. */
bool is_capable_terminal(int fd);

/* The columns that valid UTF-8 takes. */
size_t display_width(const char *text);
