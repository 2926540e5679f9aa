/*
 * table.h: the one writer of tables, aligned for people, as JSON or as CSV. It escapes all text.
 *
 * A document is a row of facts and tables. In JSON it is one object, with a key for each fact and
 * an array of objects for each table. CSV holds only the first table and its guest, or with
 * none the facts. Rows stream: memory does not grow with their number.
 */
#pragma once

#include <stdint.h>

#include "present/output.h"

enum output_format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
};

struct heading {
	const char *key;   /* in JSON and CSV; NULL leaves the column out of those */
	const char *title; /* for people; NULL leaves the column out there */
};

enum cell_kind {
	CELL_NULL,
	CELL_TEXT,
	CELL_FLAG,
	CELL_NUMBER, /* an id or a line, with no separators */
	CELL_COUNT,
	CELL_TIME,
	CELL_SIZE,
	CELL_SHARE, /* in millionths; a percentage for people and a fraction otherwise */
	CELL_JSON,  /* text that is JSON already */
};

struct cell {
	enum cell_kind kind : 8;
	bool is_lasting; /* see lasting() */
	bool is_least;   /* the truth may be more, which people are shown by a ">" */
	int8_t sign;     /* of a number that is a change: -1, 0 or 1 */
	uint32_t indent; /* levels, for people */
	union {
		uint64_t number;
		const char *text;
	};
};

#define NULL_CELL ((struct cell){ .kind = CELL_NULL })
#define FLAG_CELL(value) ((struct cell){ .kind = CELL_FLAG, .number = (value) })
#define NUMBER_CELL(value) ((struct cell){ .kind = CELL_NUMBER, .number = (value) })
#define COUNT_CELL(value) ((struct cell){ .kind = CELL_COUNT, .number = (value) })
#define TIME_CELL(ns) ((struct cell){ .kind = CELL_TIME, .number = (ns) })
#define SIZE_CELL(bytes) ((struct cell){ .kind = CELL_SIZE, .number = (bytes) })
#define JSON_CELL(json) ((struct cell){ .kind = CELL_JSON, .text = (json) })
/* Null for NULL. */
#define TEXT_CELL(string) ((struct cell){ .kind = CELL_TEXT, .text = (string) })

/* For a text that many rows have, and that stays as it is: it is escaped only once. */
static inline struct cell lasting(struct cell cell)
{
	cell.is_lasting = true;
	return cell;
}

/* For people it always has a sign, as a change does. */
static inline struct cell signed_cell(enum cell_kind kind, int64_t value)
{
	return (struct cell){ .kind = kind,
		              .sign = value < 0 ? -1 : 1,
		              .number = value < 0 ? -(uint64_t)value : (uint64_t)value };
}

static inline struct cell share_cell(uint64_t part, uint64_t whole)
{
	return whole ? (struct cell){ .kind = CELL_SHARE, .number = 1e6 * part / whole }
	             : NULL_CELL;
}

struct document;

/* `out` must outlive it. */
struct document *document_new(struct output *out, enum output_format format);
void document_free(struct document *document);
DEFINE_AUTO(document)

enum output_format document_format(const struct document *document);

/* Whether nothing has been put into it that its format shows. */
bool document_is_empty(const struct document *document);

void document_fact(struct document *document, const char *key, const char *title,
                   struct cell value);

/*
 * Starts a table, which the next fact or table, or document_finish(), ends. With a NULL `key` the
 * JSON is one object a line, and must be the whole document. An empty table is left out for people.
 */
void document_table(struct document *document, const char *key, const struct heading *headings,
                    size_t columns);

/*
 * Before the first table. In CSV, the later table with these `headings` then adds its rows to that
 * one, which gets a column for each key that it lacks. They must outlive the document.
 */
void document_expect_guest(struct document *document, const struct heading *headings,
                           size_t columns);

/* Takes a cell for each column. */
void document_row(struct document *document, const struct cell *cells);

/* For people only. After either, whole lines may be written to the output. `title` may be NULL. */
void document_end_table(struct document *document);
void document_paragraph(struct document *document, const char *title);

/* Ends the document, and then does output_finish(). */
bool document_finish(struct document *document, GError **error);
