/* gauge.h: one spec at work in the kernel: its histograms, their rules, and the hooks. */
#pragma once

#include "aggregate/kernel/cells.h"
#include "aggregate/kernel/targets.h"
#include "aggregate/series.h"
#include "kernel/hooks.h"

/* What all gauges share. */
struct gauge_panel {
	struct session *session;
	struct board *board;
	struct kernel_object *object;
	struct kernel_symbols *symbols; /* or NULL, until a function is named */
	struct cells cells;
	struct meter_rule *rules;
	uint32_t rule_count, rules_used;
};

struct gauge {
	const struct spec *spec; /* until it is armed, like the next */
	struct targets starts, ends;
	struct kernel_hooks *hooks;
	uint32_t first_rule, rules_end;
	GHashTable *histograms; /* from an id to its first cell */
};

/* Looks up what the spec names. Nothing happens in the kernel yet. */
struct gauge *gauge_new(struct gauge_panel *panel, const struct spec *spec, char **excluded,
                        GError **error);
void gauge_free(struct gauge *gauge);
DEFINE_AUTO(gauge)

/* Hooks what it names, and puts its histograms on the board. */
bool gauge_arm(struct gauge *gauge, struct gauge_panel *panel, GError **error);

/* Returns whether any of its histograms are left. */
bool gauge_remove(struct gauge *gauge, struct gauge_panel *panel, uint32_t histogram);
