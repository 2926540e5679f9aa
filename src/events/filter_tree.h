/* filter_tree.h: a filter's insides, which filter_parse.c builds and filter.c judges by. */
#pragma once

#include "events/filter.h"

enum test {
	TEST_ANY, /* of its operands */
	TEST_ALL,
	TEST_NOT,
	TEST_EQUAL,
	TEST_UNEQUAL,
	TEST_AT_MOST,
	TEST_AT_LEAST,
	TEST_BELOW,
	TEST_ABOVE,
	TEST_MATCHES,
	TEST_MISMATCHES,
	TEST_HAS_BITS,
	TEST_IS_SET, /* a field on its own */
};

/* A node's operands follow it, and end `size` nodes after it starts. */
struct node {
	enum test test;
	size_t size;

	const char *field_name, *literal;
	const char *field_at, *test_at, *literal_at; /* in the text */
	bool is_quoted;

	/* Once bound. A long double holds every 64-bit integer exactly. */
	size_t field;
	enum pwire_type type;
	long double number;
};

struct filter {
	const char *text;
	GArray *nodes;
	GPtrArray *strings; /* shared with the filters that are bound from it */
};
