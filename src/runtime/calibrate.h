/* calibrate.h: measures what the probes cost here, so that reports can take it out. */
#pragma once

/* Only the session's first process does any work. Call before the program runs. */
void calibrate(void);
