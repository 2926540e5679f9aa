/* spec_set.h: the specs of a running session, with the commands that add and remove them. */
#pragma once

#include "aggregate/kernel/meters.h"

/* Its owner sets the first five. */
struct spec_set {
	struct session *session;
	struct board *board;
	struct kernel_meters *kernel; /* or NULL */
	/* May be NULL. Fails for a spec that this kind of session cannot measure. */
	bool (*accepts)(const struct spec *spec, GError **error);
	/* Has the session measure `specs`. Those before them last until this returns. */
	bool (*follow)(struct spec_set *set, GError **error);

	GPtrArray *names;           /* interned; the kernel's too */
	GArray *specs;              /* the program's */
	struct selection selection; /* the lists that specs_parse() made for those */
};

/* `all` has the specs that it starts with, and `texts` those of them that are the program's. */
void spec_set_open(struct spec_set *set, const GArray *all, char **texts);
void spec_set_clear(struct spec_set *set);

/* `specs`, `trace` and `remove`. Their context is a set. */
extern const struct control_command spec_commands[];
