/*
 * timeline.h: what a streaming format is told. Calls come as they do from the cursor, and all else
 * as marks, so a new kind of event needs no change to any format. Each thread's come in order.
 */
#pragma once

#include "export/export.h"

enum mark_kind {
	MARK_INSTANT,
	MARK_BEGIN, /* of a span, which need not nest with calls */
	MARK_END,
	MARK_COUNTER, /* of its process; the value is the first field */
};

enum mark_type {
	MARK_SIGNED,
	MARK_UNSIGNED,
	MARK_ADDRESS,
	MARK_REAL,
	MARK_TEXT,
};

struct mark_field {
	const char *name;
	enum mark_type type;
	union {
		uint64_t number;
		double real;
		const char *text;
	};
};

struct mark {
	enum mark_kind kind;
	const char *name;
	const struct trace_thread *thread;
	uint64_t time_ns;
	uint32_t depth; /* of the calls around it */
	const struct mark_field *fields;
	size_t field_count;
};

/* The first member of a format's state, which is what each function is given. */
struct timeline {
	struct export *job;
	typeof(((struct visitor *)0)->enter) enter; /* may be NULL */
	typeof(((struct visitor *)0)->leave) leave;
	void (*mark)(void *format, const struct mark *mark);

	struct cursor *cursor; /* during the walk */
};

bool timeline_walk(struct timeline *timeline, GError **error);

/* Does all the writing that is due, and stops the walk if it fails. */
void timeline_flush(struct timeline *timeline);

/* Ends a record that was begun with output_reserve(). */
static inline void timeline_commit(struct timeline *timeline, void *end)
{
	text_commit(timeline->job->out->text, end);
	if (G_UNLIKELY(timeline->job->out->text->len >= 256 << 10))
		timeline_flush(timeline);
}

/* As a JSON object. */
void append_mark_fields(GString *out, const struct mark *mark);

/* Whether a format that shows calls as slices should say how this one began or ended; or NULL. */
const char *odd_origin(const struct call *call);
const char *odd_fate(enum call_fate fate);
