/* flight.h: gives a flight recorder cause for a snapshot. The hooks are in hooks.h. */
#pragma once

#include <stdbool.h>

/* False if there is no flight recorder. It does not wait. */
bool flight_ask(void);
