/* progress.h: a bar on standard error, if that is a terminal and the work proves long. */
#pragma once

/* `share` runs from 0 to 1; at 1 the bar is wiped, and the next call starts a new one. */
void show_progress(double share);
