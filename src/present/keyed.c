#include "present/keyed.h"

#include "base/hash.h"
#include "present/cell.h"

enum {
	STRIDE = 32, /* of put_piece() */
	SPELLING_BITS = 12,
};

/* A text that is copied into row after row. A STRIDE of padding follows it. */
struct piece {
	char *text;
	size_t size;
};

struct column {
	size_t source;
	struct piece lead; /* what goes before each of its cells */
};

/* Of a lasting cell. */
struct spelling {
	const char *text;
	struct piece piece;
};

struct keyed {
	enum output_format format;
	GArray *columns;
	size_t room;                /* for a row, but for its texts */
	struct spelling *spellings; /* a cache; NULL until it is needed */
};

static struct piece piece_of(GString *text)
{
	size_t size = text->len;

	return (struct piece){ g_string_free(g_string_set_size(text, size + STRIDE), false), size };
}

/* A fixed size needs no call. It may write up to a STRIDE too much. */
static inline char *put_piece(char *out, struct piece piece)
{
	memcpy(out, piece.text, STRIDE);
	return G_LIKELY(piece.size <= STRIDE) ? out + piece.size
	                                      : mempcpy(out, piece.text, piece.size);
}

static void clear_column(void *column)
{
	g_free(((struct column *)column)->lead.text);
}

struct keyed *keyed_new(enum output_format format)
{
	struct keyed *keyed = g_new0(struct keyed, 1);

	keyed->format = format;
	keyed->columns = g_array_new(false, false, sizeof(struct column));
	g_array_set_clear_func(keyed->columns, clear_column);
	return keyed;
}

void keyed_free(struct keyed *keyed)
{
	for (size_t i = 0; keyed->spellings && i < 1 << SPELLING_BITS; i++)
		g_free(keyed->spellings[i].piece.text);
	g_free(keyed->spellings);
	g_array_unref(keyed->columns);
	g_free(keyed);
}

void keyed_reset(struct keyed *keyed)
{
	g_array_set_size(keyed->columns, 0);
	keyed->room = 0;
}

void keyed_add_column(struct keyed *keyed, const char *key, size_t source)
{
	bool is_first = keyed->columns->len == 0;
	GString *lead = g_string_new(is_first ? "" : ",");

	if (keyed->format == FORMAT_JSON)
		g_string_append_printf(lead, "%s\"%s\": ", is_first ? "" : " ", key);
	keyed->room += lead->len + MAX(FIGURE_MAX, STRIDE);
	g_array_append_vals(keyed->columns, &(struct column){ source, piece_of(lead) }, 1);
}

static void learn_spelling(struct spelling *spelling, const struct cell *cell,
                           enum output_format format)
{
	GString *text = g_string_new(NULL);

	append_cell(text, cell, format);
	g_free(spelling->piece.text);
	*spelling = (struct spelling){ cell->text, piece_of(text) };
}

static inline struct piece spelling_of(struct keyed *keyed, const struct cell *cell)
{
	if (G_UNLIKELY(!keyed->spellings))
		keyed->spellings = g_new0(struct spelling, 1 << SPELLING_BITS);

	struct spelling *spelling =
		&keyed->spellings[hash_packed_key(cell->text) >> (32 - SPELLING_BITS)];

	if (G_UNLIKELY(spelling->text != cell->text))
		learn_spelling(spelling, cell, keyed->format);
	return spelling->piece;
}

void keyed_append_row(struct keyed *keyed, GString *out, const struct cell *cells)
{
	static const struct cell absent = { .kind = CELL_NULL };
	const struct column *columns = (const struct column *)keyed->columns->data;
	size_t count = keyed->columns->len, room = keyed->room;
	enum output_format format = keyed->format;
	char *pen = text_reserve(out, room);

	for (size_t i = 0; i < count; i++) {
		const struct cell *cell =
			columns[i].source == NO_SOURCE ? &absent : &cells[columns[i].source];

		pen = put_piece(pen, columns[i].lead);
		if (!cell_has_text(cell)) {
			pen = put_figure(pen, cell, format);
			continue;
		}
		text_commit(out, pen);
		if (cell->is_lasting) {
			struct piece piece = spelling_of(keyed, cell);

			pen = put_piece(text_reserve(out, piece.size + room), piece);
		} else {
			append_cell(out, cell, format);
			pen = text_reserve(out, room);
		}
	}
	text_commit(out, pen);
}
