#include "monitor/hist.h"

#include "monitor/server.h"

static void *print_intervals(void *data)
{
	struct hist_watcher *self = data;
	AUTO(snapshot) previous = NULL;
	uint64_t next = monotonic_ns() + self->interval_ns;
	struct pollfd polls[1];

	while (alarm_sleep(&self->alarm, next, polls, 1)) {
		AUTO(snapshot) now = board_read(self->board);

		if (!now)
			break;

		AUTO(snapshot) added = snapshot_since(now, previous);
		uint64_t traced_ns = now->time_ns - (previous ? previous->time_ns : 0);

		if (traced_ns) {
			printer_print(&self->printer, added, traced_ns);
			g_clear_pointer(&previous, snapshot_free);
			previous = g_steal_pointer(&now);
		}
		next = MAX(next + self->interval_ns, monotonic_ns());
	}
	return NULL;
}

static bool start(struct watcher *watcher, struct board *board, int output, GError **error)
{
	struct hist_watcher *self = (struct hist_watcher *)watcher;

	if (self->address && !(self->server = server_start(self->address, board, error)))
		return false;
	self->board = board;
	self->printer.is_running = self->interval_ns;
	printer_open(&self->printer, output);
	if (self->interval_ns)
		alarm_start_thread(&self->alarm, print_intervals, self);
	return true;
}

static bool finish(struct watcher *watcher, const struct snapshot *last, GError **error)
{
	struct hist_watcher *self = (struct hist_watcher *)watcher;

	alarm_stop_thread(&self->alarm);
	g_clear_pointer(&self->server, server_stop);
	if (last)
		printer_print(&self->printer, last, 0);
	return printer_close(&self->printer, error);
}

struct hist_watcher hist_watcher_new(void)
{
	return (struct hist_watcher){ .watcher = { .start = start, .finish = finish } };
}
