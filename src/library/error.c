#include "library/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "library/api.h"

/* On the heap, as thread-local room is scarce for a library that dlopen() brings in. */
static pthread_key_t message;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int has_key;

static void make_key(void)
{
	has_key = pthread_key_create(&message, free) == 0;
}

int library_fail(int number, const char *format, ...)
{
	va_list arguments;
	char *text;

	pthread_once(&once, make_key);
	if (!has_key)
		return -number;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	free(pthread_getspecific(message));
	pthread_setspecific(message, text);
	return -number;
}

const char *pwire_error(void)
{
	return (has_key ? pthread_getspecific(message) : NULL) ?: "";
}

void library_complain(void)
{
	dprintf(STDERR_FILENO, "probewire: %s\n", pwire_error());
}
