/* notices.h: applies what the runtime says of exceptions, jumps, signals, pauses and losses. */
#pragma once

#include "record/calls/pairing.h"

/* False if it is nonsense, or names a call that is not to be had. */
bool take_notice(struct pairing *pairing, struct event event, bool in_order);
