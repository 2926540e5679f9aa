#include "library/markers.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "library/error.h"
#include "library/modules.h"
#include "protocol/conversion.h"

static const char *format_of(const char *subject)
{
	return subject + strlen(subject) + 1;
}

static void plan_arguments(const char *format, struct marker_argument *argument)
{
	for (struct conversion next; conversion_find(format, &next); format = next.end) {
		if (next.letter == '%')
			continue;
		if (next.width == AMOUNT_IN_ARGUMENT)
			*argument++ = (struct marker_argument){ .size = sizeof(int) };
		if (next.precision == AMOUNT_IN_ARGUMENT)
			*argument++ = (struct marker_argument){ .size = sizeof(int) };
		*argument++ = (struct marker_argument){ next.letter == 'm' ? 0 : next.size,
			                                next.precision };
	}
}

int marker_intern(const char *subject, struct event **event)
{
	const char *format = format_of(subject);
	size_t size = format + strlen(format) - subject;
	struct pwire_description *description = calloc(1, sizeof(*description) + size);

	if (!description)
		return library_fail(ENOMEM, "there is no memory for %s", subject + 1);
	*description = (struct pwire_description){ .size = size, .kind = (uint8_t)*subject };
	strcpy(stpcpy((char *)(description + 1), subject + 1) + 1, format);

	/* The recorder finds the same fault in a format, tells the user and leaves it off. */
	bool is_sound = describe_format(format, description);
	int error = registry_intern(description, event);

	if (!error && is_sound && !(*event)->tap.is_offered)
		plan_arguments(format, (*event)->arguments);
	free(description);
	return error;
}

/* A marker has no declaration that its nop could name, only a string. */
static struct pwire_event *look_up(const char *subject)
{
	struct event *event = registry_marker((uint8_t)*subject, subject + 1, format_of(subject));

	return event ? &event->tap.event : NULL;
}

static inline const struct event *recorded_event(struct pwire_event **cache, const char *subject)
{
	struct pwire_event *event = __atomic_load_n(cache, __ATOMIC_ACQUIRE);

	if (__builtin_expect(!event, 0)) {
		event = look_up(subject);
		__atomic_store_n(cache, event, __ATOMIC_RELEASE);
	}
	return event && event->record ? event_of(event) : NULL;
}

int pwire_marker_is_on_(struct pwire_event **cache, const char *subject)
{
	return recorded_event(cache, subject) != NULL;
}

static inline uint64_t take_number(va_list *list, unsigned type, size_t size)
{
	if (type == PWIRE_TYPE_DOUBLE) {
		double value = size == sizeof(double) ? va_arg(*list, double)
		                                      : (double)va_arg(*list, long double);

		return pwire_word_(&value, sizeof(value), type);
	}
	if (size == sizeof(uint64_t))
		return va_arg(*list, uint64_t);
	if (size == 0)
		return errno;

	uint64_t top = (uint64_t)va_arg(*list, unsigned) << (64 - 8 * size);

	return type == PWIRE_TYPE_SIGNED ? (uint64_t)((int64_t)top >> (64 - 8 * size))
	                                 : top >> (64 - 8 * size);
}

/* With a precision, the text need not be terminated. */
static inline struct pwire_bytes take_text(va_list *list, int64_t precision)
{
	const char *text = va_arg(*list, const char *);
	size_t most = (uint64_t)precision <= MAX_FIELD_SIZE ? precision : MAX_FIELD_SIZE + 1;

	return (struct pwire_bytes){ text, text ? strnlen(text, most) : 0 };
}

void pwire_mark_(struct pwire_event **cache, const char *subject, ...)
{
	const struct event *event = recorded_event(cache, subject);
	uint64_t values[PWIRE_MAX_FIELDS + 1], previous = 0;
	struct pwire_bytes texts[PWIRE_MAX_FIELDS];
	va_list list;

	if (!event)
		return;

	const struct pwire_description *description = event->tap.description;

	va_start(list, subject);
	for (size_t i = 0; i < description->count; previous = values[i++]) {
		struct marker_argument argument = event->arguments[i];

		if (description->types[i] != PWIRE_TYPE_TEXT) {
			values[i] = take_number(&list, description->types[i], argument.size);
			continue;
		}
		texts[i] = take_text(&list, argument.precision == AMOUNT_IN_ARGUMENT
		                                    ? (int64_t)previous
		                                    : argument.precision);
		values[i] = (uintptr_t)&texts[i];
	}
	va_end(list);
	values[description->count] = 0;

	pwire_recorder_ *record = __atomic_load_n(&event->tap.event.record, __ATOMIC_ACQUIRE);

	if (record)
		record(&event->tap.event, values);
}
