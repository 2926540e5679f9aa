/* flight.h: gives a flight recorder cause for a snapshot. */
#pragma once

#include <stdbool.h>

/* False if there is no flight recorder. It does not wait. */
bool flight_ask(void);
