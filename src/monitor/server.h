/* server.h: serves a board's histograms to Prometheus, on a thread of its own. */
#pragma once

#include "aggregate/board.h"

struct server;

/* `address` is "[HOST:]PORT"; the host is loopback unless given. Says where it listens. */
struct server *server_start(const char *address, struct board *board, GError **error);
void server_stop(struct server *server);
