/* ticker.h: the thread that keeps the `tick` clock going. */
#pragma once

#include "protocol/shared.h"

struct ticker;

struct ticker *ticker_start(struct bulletin *bulletin);
void ticker_stop(struct ticker *ticker);
