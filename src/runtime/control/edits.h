/*
 * edits.h: the changes to running code that take out retired plans and put in the others.
 * They are worked out beforehand, so that threads are held only for the stores.
 * All of it runs under process.modules_lock.
 */
#pragma once

#include "runtime/patcher.h"

struct edit_cause {
	const struct module *module;
	const struct plan_patch *patch;
	bool is_live;
	bool splits; /* it replaces several instructions, or an island */
};

enum edits_goal {
	EDITS_SWITCH,  /* a sled of several nops is left as one, which can be patched live */
	EDITS_RESTORE, /* every byte goes back */
};

struct edits {
	enum edits_goal goal;
	struct patch_edit *list;
	struct edit_cause *causes; /* one for each */
	size_t count, room;
	size_t removals; /* these come first */
	bool needs_hold;
	bool (*includes)(const struct module *module);
};

/* Makes the pages writable too. Close it even if it fails, which is for lack of memory. */
bool edits_open(struct edits *edits, enum edits_goal goal,
                bool (*includes)(const struct module *module));
void edits_close(struct edits *edits);

/* Carries out those that need no hold. Returns whether that was all. */
bool edits_run_live(struct edits *edits);

/* Gives the desk's places their destinations. False if one that is in the way cannot move. */
bool edits_survey(const struct edits *edits);

/*
 * Carries out those that no place is in the way of, as long as the recorder lives to hold
 * the threads. That shows in `holding`, or if it is NULL, in desk_top.is_held. Returns whether that
 * was all.
 */
bool edits_run_held(struct edits *edits, const pthread_mutex_t *holding);

/* The last step of both ways to run them. */
void edits_settle(const struct edits *edits, bool were_all_run);
