/* dashboard.h: what `top` shows on its screen, and what its keys do to that. */
#pragma once

#include "monitor/ranking.h"
#include "monitor/screen.h"

struct dashboard {
	const char *title;
	enum rank_by order;

	struct snapshot *latest, *previous;
	struct snapshot *base;         /* from the last reset, or NULL */
	struct snapshot *shown;        /* since then */
	const struct series *selected; /* NULL while the first row is, whichever that may be */
	bool is_open;                  /* the selected function's histogram is shown */
	long first_row, first_bar, page;
};

/* Takes `snapshot` over. Call it before the others. */
void dashboard_update(struct dashboard *dashboard, struct snapshot *snapshot);
void dashboard_clear(struct dashboard *dashboard);

void dashboard_press(struct dashboard *dashboard, int key);
void dashboard_draw(struct dashboard *dashboard, struct screen *screen);
