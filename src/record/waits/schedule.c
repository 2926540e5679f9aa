#include "record/waits/schedule.h"

#include <stdbool.h>

enum {
	MAX_PHASES = 1 << 18
};

static struct phase *phase_at(const struct schedule *schedule, size_t index)
{
	return &g_array_index(schedule->phases, struct phase, index);
}

void schedule_init(struct schedule *schedule)
{
	*schedule = (struct schedule){ g_array_new(false, false, sizeof(struct phase)), 0 };
	g_array_append_vals(schedule->phases, &(struct phase){ 0, STATE_UNKNOWN }, 1);
}

void schedule_clear(struct schedule *schedule)
{
	g_array_unref(schedule->phases);
}

size_t schedule_add(struct schedule *schedule, struct phase phase)
{
	GArray *phases = schedule->phases;

	phase.start = MAX(phase.start, phase_at(schedule, phases->len - 1)->start);
	if (schedule->current > phases->len / 2) {
		g_array_remove_range(phases, 0, schedule->current);
		schedule->current = 0;
	}
	if (g_array_append_val(phases, phase)->len - schedule->current < MAX_PHASES)
		return 0;
	phase_at(schedule, schedule->current + 1)->state = STATE_UNKNOWN;
	g_array_remove_range(phases, schedule->current + 2, MAX_PHASES / 2);
	return MAX_PHASES / 2;
}

size_t schedule_copy(struct schedule *schedule, const struct schedule *news, size_t skipped)
{
	size_t forgotten = 0;

	for (size_t i = 1 + skipped; i < news->phases->len; i++)
		forgotten += schedule_add(schedule, *phase_at(news, i));
	return forgotten;
}

size_t schedule_added(const struct schedule *news)
{
	return news->phases->len - 1;
}

void schedule_reset(struct schedule *news)
{
	g_array_set_size(news->phases, 1);
}

/* The index of the phase that `time` lies in. */
static size_t find_phase(const struct schedule *schedule, uint64_t time)
{
	size_t low = schedule->current, high = schedule->phases->len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (phase_at(schedule, middle)->start <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

void schedule_excuse(struct schedule *schedule, uint64_t start, uint64_t end)
{
	size_t first = find_phase(schedule, start), last = find_phase(schedule, end);
	const struct phase pause[] = { { start, STATE_RUNNING },
		                       { end, phase_at(schedule, last)->state } };

	if (first == last && pause[1].state == STATE_RUNNING)
		return;
	g_array_remove_range(schedule->phases, first + 1, last - first);
	g_array_insert_vals(schedule->phases, first + 1, pause, G_N_ELEMENTS(pause));
}

uint64_t schedule_running(const struct schedule *schedule, uint64_t start, uint64_t end)
{
	uint64_t running = 0;

	for (size_t i = find_phase(schedule, end); end > start; i--) {
		const struct phase *phase = phase_at(schedule, i);
		uint64_t from = i > schedule->current ? MAX(phase->start, start) : start;

		running += phase->state == STATE_RUNNING ? end - from : 0;
		end = from;
	}
	return running;
}

enum run_state schedule_at(struct schedule *schedule, uint64_t time, uint64_t *end)
{
	size_t next = schedule->current + 1, count = schedule->phases->len;

	while (next < count && phase_at(schedule, next)->start <= time)
		next++;
	schedule->current = next - 1;
	*end = next < count ? phase_at(schedule, next)->start : UINT64_MAX;
	return phase_at(schedule, schedule->current)->state;
}
