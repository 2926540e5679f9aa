#include "monitor/dashboard.h"

#include "base/escape.h"
#include "base/units.h"
#include "monitor/bars.h"

#define SORT_KEYS "rctspn" /* by enum rank_by */
#define TABLE_HELP "Enter histogram   sort: r)ate c)alls t)otal s)elf p)99 n)ame   z zero   q quit"
#define BARS_HELP "Esc back   Up/Down scroll   z zero   q quit"

enum {
	ESCAPE = 0x1b,
	FRAME_LINES = 3, /* the title, the headings and the help */
};

static void replace(struct snapshot **place, struct snapshot *snapshot)
{
	g_clear_pointer(place, snapshot_free);
	*place = snapshot;
}

void dashboard_update(struct dashboard *dashboard, struct snapshot *snapshot)
{
	replace(&dashboard->previous, dashboard->latest);
	dashboard->latest = snapshot;
	replace(&dashboard->shown, snapshot_since(snapshot, dashboard->base));
}

void dashboard_clear(struct dashboard *dashboard)
{
	replace(&dashboard->latest, NULL);
	replace(&dashboard->previous, NULL);
	replace(&dashboard->base, NULL);
	replace(&dashboard->shown, NULL);
}

static GArray *rank(const struct dashboard *dashboard)
{
	return rank_functions(dashboard->shown, dashboard->latest, dashboard->previous,
	                      dashboard->order);
}

static const struct series *series_at(const GArray *ranking, long row)
{
	return g_array_index(ranking, struct ranked, row).reading->series;
}

static long selected_row(const struct dashboard *dashboard, const GArray *ranking)
{
	for (guint row = 0; row < ranking->len; row++)
		if (series_at(ranking, row) == dashboard->selected)
			return row;
	return 0;
}

static long distance_of(int key, long page)
{
	switch (key) {
	case PRESSED_UP:
	case 'k':
		return -1;
	case PRESSED_DOWN:
	case 'j':
		return 1;
	case PRESSED_PAGE_UP:
		return -page;
	case PRESSED_PAGE_DOWN:
		return page;
	case PRESSED_HOME:
		return -MAX_HISTOGRAMS;
	case PRESSED_END:
		return MAX_HISTOGRAMS;
	default:
		return 0;
	}
}

static void press_in_table(struct dashboard *dashboard, int key, long distance)
{
	g_autoptr(GArray) ranking = rank(dashboard);
	const char *sort_key =
		key > 0 && key < 0x80 ? strchr(SORT_KEYS, g_ascii_tolower(key)) : NULL;
	bool opens = key == '\n' || key == PRESSED_RIGHT;
	long row = selected_row(dashboard, ranking) + distance;

	if (sort_key) {
		dashboard->order = strlen(SORT_KEYS) - strlen(sort_key);
		dashboard->selected = NULL;
	} else if (ranking->len && (distance || opens)) {
		dashboard->selected = series_at(ranking, CLAMP(row, 0, (long)ranking->len - 1));
		dashboard->is_open = opens;
		dashboard->first_bar = 0;
	}
}

void dashboard_press(struct dashboard *dashboard, int key)
{
	long distance = distance_of(key, dashboard->page);

	if (key == 'z') {
		replace(&dashboard->base, snapshot_since(dashboard->latest, NULL));
		replace(&dashboard->shown, snapshot_since(dashboard->latest, dashboard->base));
	} else if (!dashboard->is_open) {
		press_in_table(dashboard, key, distance);
	} else if (key == ESCAPE || key == PRESSED_LEFT || key == '\n') {
		dashboard->is_open = false;
	} else {
		dashboard->first_bar = MAX(dashboard->first_bar + distance, 0);
	}
}

static void draw_table(struct dashboard *dashboard, struct screen *screen, struct output *out)
{
	g_autoptr(GArray) ranking = rank(dashboard);
	long row = selected_row(dashboard, ranking);

	dashboard->first_row = CLAMP(dashboard->first_row, MAX(row + 1 - dashboard->page, 0), row);
	print_ranking(out, ranking, dashboard->first_row, dashboard->page, dashboard->order);

	g_auto(GStrv) lines = g_strsplit(ranking->len ? out->text->str : "No calls yet.", "\n", -1);
	for (long i = 0; lines[i] && *lines[i]; i++)
		screen_line(screen, 1 + i,
		            i == 0                                ? LINE_BOLD
		            : dashboard->first_row + i - 1 == row ? LINE_SELECTED
		                                                  : LINE_PLAIN,
		            lines[i]);
}

/* The name, the figures and the headings stay in place. */
static void draw_bars(struct dashboard *dashboard, struct screen *screen, struct output *out)
{
	const long fixed = 5;

	print_bars(out, snapshot_find(dashboard->shown, dashboard->selected), false);

	g_auto(GStrv) lines = g_strsplit(out->text->str, "\n", -1);
	long count = g_strv_length(lines) - 1, room = dashboard->page + 1;

	dashboard->first_bar = MIN(dashboard->first_bar, MAX(count - room, 0));
	for (long i = 0; i < MIN(count, room); i++)
		screen_line(screen, 1 + i, i == 0 ? LINE_BOLD : LINE_PLAIN,
		            lines[i < fixed ? i : i + dashboard->first_bar]);
}

void dashboard_draw(struct dashboard *dashboard, struct screen *screen)
{
	AUTO(output) out = output_new(OUTPUT_IN_MEMORY);
	g_autofree char *program = printable(dashboard->title);
	uint64_t since_ns = dashboard->base ? dashboard->base->time_ns : 0;
	g_autofree char *title =
		g_strdup_printf("probewire top: %s, over %s", program,
	                        format_time(dashboard->latest->time_ns - since_ns).text);
	int lines = screen_begin(screen);

	dashboard->page = MAX(lines - FRAME_LINES, 1);
	screen_line(screen, 0, LINE_PLAIN, title);
	if (dashboard->is_open)
		draw_bars(dashboard, screen, out);
	else
		draw_table(dashboard, screen, out);
	if (lines > FRAME_LINES)
		screen_line(screen, lines - 1, LINE_SELECTED,
		            dashboard->is_open ? BARS_HELP : TABLE_HELP);
	screen_show(screen);
}
