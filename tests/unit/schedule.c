#include "record/waits/schedule.h"
#include "record/waits/lives.h"
#include "runner.h"

enum {
	TICKS = 200
};

START_TEST(it_agrees_with_a_state_for_each_tick)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	enum run_state states[TICKS], state = STATE_UNKNOWN;
	struct schedule schedule;
	uint64_t running = 0, end;

	schedule_init(&schedule);
	for (int time = 0; time < TICKS; time++) {
		if (g_rand_int_range(random, 0, 4) == 0) {
			state = g_rand_int_range(random, STATE_RUNNING, STATE_UNKNOWN + 1);
			schedule_add(&schedule, (struct phase){ time, state });
		}
		states[time] = state;
	}
	for (int pauses = 0; pauses < 5; pauses++) {
		int start = g_rand_int_range(random, 0, TICKS - 20);
		int length = g_rand_int_range(random, 0, 20);

		schedule_excuse(&schedule, start, start + length);
		while (length-- > 0)
			states[start + length] = STATE_RUNNING;
	}
	for (int time = TICKS - 1; time >= 0; time--) {
		running += states[time] == STATE_RUNNING;
		ck_assert_uint_eq(schedule_running(&schedule, time, TICKS), running);
	}
	for (int time = 0; time < TICKS; time++)
		ck_assert_int_eq(schedule_at(&schedule, time, &end), states[time]);
	schedule_clear(&schedule);
}
END_TEST

START_TEST(past_the_limit_old_phases_become_unknown_and_are_counted)
{
	const uint64_t count = 3500000;
	struct schedule schedule;
	uint64_t forgotten = 0, unknown = 0, wrong = 0, end;

	schedule_init(&schedule);
	for (uint64_t time = 0; time < count; time++)
		forgotten += schedule_add(&schedule, (struct phase){ time, time % STATE_UNKNOWN });
	for (uint64_t time = 0; time < count; time++) {
		enum run_state state = schedule_at(&schedule, time, &end);

		unknown += state == STATE_UNKNOWN;
		wrong += state != STATE_UNKNOWN && state != time % STATE_UNKNOWN;
	}
	ck_assert_uint_eq(wrong, 0);
	ck_assert_uint_gt(forgotten, 0);
	ck_assert_uint_eq(unknown, forgotten + 1);
	schedule_clear(&schedule);
}
END_TEST

START_TEST(an_exec_from_before_the_records_costs_no_waits)
{
	struct life *before = NULL, *after = NULL;
	struct schedule first, second;
	struct lives lives;
	uint64_t end;

	lives_init(&lives);
	schedule_init(&first);
	schedule_init(&second);
	lives_begin(&lives, 100);
	lives_meet(&lives, 7, 0);
	lives_take_switch(&lives, 7, SWITCH_BLOCKED, 120);
	lives_take_switch(&lives, 7, SWITCH_IN, 150);
	lives_claim(&lives, 7, 50, &before);
	lives_hand_over(&lives, before, &first);
	lives_claim(&lives, 7, 110, &after);
	ck_assert(after && !before);
	lives_hand_over(&lives, after, &second);
	ck_assert_int_eq(schedule_at(&second, 130, &end), STATE_BLOCKED);
	ck_assert_uint_eq(end, 150);
	lives_claim(&lives, 7, 60, &before);
	ck_assert(after && !before);
	schedule_clear(&first);
	schedule_clear(&second);
	lives_clear(&lives);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_exec_from_before_the_records_costs_no_waits);
	tcase_add_loop_test(tests, it_agrees_with_a_state_for_each_tick, 0, 20);
	tcase_add_test(tests, past_the_limit_old_phases_become_unknown_and_are_counted);
}
