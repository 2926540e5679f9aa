/* commands.h: what `probewire ctl` can do to a recording. */
#pragma once

#include "record/drain.h"

/* As in struct session_kind. */
void recording_set_switches(struct recording *recording, unsigned switches);

/* Returns once all that has happened is in the file. */
void recording_flush(struct drain *drain);

void recording_offer(struct recording *recording, struct drain *drain, struct control *control);
