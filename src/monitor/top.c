#include "monitor/top.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/fd.h"
#include "base/units.h"

#define CONTROL(letter) ((letter) - '@')

enum {
	FIRST_UPDATE_NS = 200 * 1000 * 1000,
	ROWS_AFTER_SCREEN = 20,
};

enum outcome {
	GOES_ON,
	SUSPENDS,
	QUITS,
};

/* The terminal sends no signals, so that it is in order before the shell gets it back. */
static enum outcome take_keys(struct top_watcher *self)
{
	for (int key; (key = screen_key(self->screen)) != PRESSED_NOTHING;) {
		if (key == 'q' || key == 'Q') {
			screen_suspend(self->screen);
			kill(self->owner, SIGTERM); /* It passes that on to any program. */
			return QUITS;
		}
		if (key == CONTROL('Z')) {
			screen_suspend(self->screen);
			kill(0, SIGTSTP);
			return SUSPENDS;
		}
		if (key == CONTROL('C'))
			kill(0, SIGINT);
		dashboard_press(&self->dashboard, key);
	}
	return GOES_ON;
}

static sigset_t redraw_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGCONT);
	return signals;
}

static bool update(struct top_watcher *self)
{
	struct snapshot *snapshot = board_read(self->board);

	if (snapshot)
		dashboard_update(&self->dashboard, snapshot);
	return snapshot;
}

static void *run(void *data)
{
	struct top_watcher *self = data;
	sigset_t redraws = redraw_signals();
	AUTO_FD int signals = signalfd(-1, &redraws, SFD_CLOEXEC | SFD_NONBLOCK);
	uint64_t next = monotonic_ns() + MIN(FIRST_UPDATE_NS, self->interval_ns);
	struct signalfd_siginfo signal;

	for (enum outcome outcome = update(self) ? GOES_ON : QUITS; outcome != QUITS;) {
		bool is_shown = outcome == GOES_ON && screen_is_ours(self->screen);
		struct pollfd polls[] = {
			[1] = { .fd = is_shown ? screen_input(self->screen) : -1,
			        .events = POLLIN },
			[2] = { .fd = signals, .events = POLLIN },
		};

		if (is_shown)
			dashboard_draw(&self->dashboard, self->screen);
		if (!alarm_sleep(&self->alarm, next, polls, G_N_ELEMENTS(polls)) ||
		    polls[1].revents & (POLLHUP | POLLERR))
			break;
		while (read(signals, &signal, sizeof(signal)) > 0)
			continue;
		outcome = polls[1].revents ? take_keys(self) : GOES_ON;
		if (outcome == SUSPENDS) {
			next = monotonic_ns() + self->interval_ns;
		} else if (monotonic_ns() >= next) {
			outcome = update(self) ? outcome : QUITS;
			next = monotonic_ns() + self->interval_ns;
		}
	}
	screen_suspend(self->screen);
	return NULL;
}

static bool start(struct watcher *watcher, struct board *board, int output, GError **error)
{
	struct top_watcher *self = (struct top_watcher *)watcher;

	self->board = board;
	self->output = output;
	if (!watcher->holds_screen)
		return true;

	/* With no program there is no recorder either, which would have blocked every signal. */
	sigset_t redraws = redraw_signals();

	pthread_sigmask(SIG_BLOCK, &redraws, NULL);
	self->screen = screen_open(output, error);
	signal(SIGTSTP, SIG_DFL); /* ncurses's handler would draw from any thread. */
	if (self->screen)
		alarm_start_thread(&self->alarm, run, self);
	return self->screen;
}

static bool finish(struct watcher *watcher, const struct snapshot *last, GError **error)
{
	struct top_watcher *self = (struct top_watcher *)watcher;
	enum rank_by order;
	AUTO(output) out = output_new(self->output);

	alarm_stop_thread(&self->alarm);
	order = self->dashboard.order;
	g_clear_pointer(&self->screen, screen_close);
	dashboard_clear(&self->dashboard);
	if (!last)
		return true;

	g_autoptr(GArray) ranking = rank_functions(last, last, NULL, order);
	out->wants_pager = false;
	print_ranking(out, ranking, 0, watcher->holds_screen ? ROWS_AFTER_SCREEN : SIZE_MAX, order);
	return output_finish(out, error);
}

struct top_watcher top_watcher_new(void)
{
	return (struct top_watcher){
		.watcher = { .start = start, .finish = finish },
		.owner = getpid(),
		.dashboard.order = RANK_BY_SELF,
		.interval_ns = SECOND_NS,
	};
}
