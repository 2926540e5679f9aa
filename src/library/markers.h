/* markers.h: events that have no declaration: markers, spans and counters. */
#pragma once

#include "library/registry.h"

/* As registry_intern(), from a site's subject. */
int marker_intern(const char *subject, struct event **event);
