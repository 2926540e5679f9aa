/* conversion.h: takes a marker's printf format apart, the same way for writing and for reading. */
#pragma once

#include <probewire/abi.h>
#include <stdbool.h>
#include <string.h>

enum {
	AMOUNT_ABSENT = -1,
	AMOUNT_IN_ARGUMENT = -2,
	AMOUNT_MAX = 4096,
};

struct conversion {
	const char *start, *end;
	size_t flag_count; /* they follow the percent sign */
	int width, precision;
	char letter;
	uint8_t type; /* enum pwire_type; none for "%%", and for what a marker cannot hold */
	uint8_t size; /* of the value, in bytes */
};

static inline int take_amount(const char **at, int amount)
{
	if (**at == '*') {
		++*at;
		return AMOUNT_IN_ARGUMENT;
	}
	for (; **at >= '0' && **at <= '9'; ++*at) {
		amount = (amount > 0 ? amount * 10 : 0) + **at - '0';
		amount = amount < AMOUNT_MAX ? amount : AMOUNT_MAX;
	}
	return amount;
}

static inline uint8_t conversion_type(char letter, bool has_length)
{
	if (!letter)
		return PWIRE_TYPE_NONE;
	if (strchr("di", letter) || (!has_length && strchr("cm", letter)))
		return PWIRE_TYPE_SIGNED;
	if (strchr("ouxX", letter))
		return PWIRE_TYPE_UNSIGNED;
	if (strchr("aAeEfFgG", letter))
		return PWIRE_TYPE_DOUBLE;
	if (letter == 's' && !has_length)
		return PWIRE_TYPE_TEXT;
	return letter == 'p' ? PWIRE_TYPE_POINTER : PWIRE_TYPE_NONE;
}

/* Finds the first conversion in `format`. */
static inline bool conversion_find(const char *format, struct conversion *found)
{
	const char *at = strchr(format, '%');

	if (!at)
		return false;
	*found = (struct conversion){ .start = at++, .precision = AMOUNT_ABSENT };
	found->flag_count = strspn(at, "-+ #0'");
	at += found->flag_count;
	found->width = take_amount(&at, AMOUNT_ABSENT);
	if (*at == '.') {
		at++;
		found->precision = take_amount(&at, 0);
	}

	size_t length = strspn(at, "hlLqjzt");

	found->letter = at[length];
	found->end = at + length + !!found->letter;
	found->type = conversion_type(found->letter, length);
	if (found->type == PWIRE_TYPE_DOUBLE)
		found->size = *at == 'L' ? sizeof(long double) : sizeof(double);
	else if (*at == 'h')
		found->size = length == 1 ? sizeof(short) : sizeof(char);
	else
		found->size = length || found->letter == 'p' ? sizeof(long) : sizeof(int);
	return true;
}

/* Fills in a marker's fields: a `*` is one too. False if there are too many, or one has no type. */
static inline bool describe_format(const char *format, struct pwire_description *description)
{
	description->count = 0;
	for (struct conversion next; conversion_find(format, &next); format = next.end) {
		unsigned stars =
			(next.width == AMOUNT_IN_ARGUMENT) + (next.precision == AMOUNT_IN_ARGUMENT);

		if (next.letter == '%')
			continue;
		if (!next.type || description->count + stars >= PWIRE_MAX_FIELDS) {
			description->count = 0;
			return false;
		}
		while (stars--)
			description->types[description->count++] = PWIRE_TYPE_SIGNED;
		description->types[description->count++] = next.type;
	}
	return true;
}
