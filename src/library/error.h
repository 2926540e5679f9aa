/* error.h: the message behind pwire_error(). */
#pragma once

/* Keeps the message for this thread, and returns -`number`. */
int library_fail(int number, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a failure that has no caller to go to: prints this thread's message on standard error. */
void library_complain(void);
