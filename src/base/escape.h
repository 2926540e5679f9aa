/*
 * escape.h: keeps text from a traced program or a file as text, whatever bytes it holds.
 * Each function appends valid UTF-8 without control characters.
 */
#pragma once

#include <glib.h>

/* For a terminal: control characters, direction overrides and stray bytes become \xNN. */
void append_printable(GString *out, const char *text);

/* With its quotes. A stray byte becomes U+FFFD. */
void append_json_string(GString *out, const char *text);

/* These two take a terminated text that may hold more NULs. This is append_json_string(). */
void append_json_text(GString *out, const char *text, size_t size);

/* Printable, and between quotes as in C. */
void append_quoted(GString *out, const char *text, size_t size);

/* Printable, quoted if need be, and led by ' where a spreadsheet would see a formula. */
void append_csv_field(GString *out, const char *text);

/* As append_printable(), into a new string. */
char *printable(const char *text);
