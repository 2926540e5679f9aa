#include "record/waits/lives.h"

enum {
	MAX_KEPT_PHASES = 1024 /* of an early life, for the holder that may come next */
};

static void life_free(void *life)
{
	schedule_clear(&((struct life *)life)->news);
	g_free(life);
}

void lives_init(struct lives *lives)
{
	*lives = (struct lives){
		.by_tid =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.start = UINT64_MAX,
	};
}

void lives_clear(struct lives *lives)
{
	g_hash_table_unref(lives->by_tid);
}

static void add_phase(struct lives *lives, struct life *life, uint64_t start, enum run_state state)
{
	size_t dropped = schedule_add(&life->news, (struct phase){ start, state });

	lives->dropped += dropped;
	if (dropped)
		life->handed_over = 0;
}

static void assume_running(struct lives *lives, struct life *life, uint64_t asleep_at)
{
	add_phase(lives, life, lives->gap_end, STATE_RUNNING);
	life->is_assumed = true;
	life->asleep_at = asleep_at;
}

void lives_withdraw_assumption(struct lives *lives, struct life *life, uint64_t now)
{
	if (life->is_assumed)
		add_phase(lives, life, lives->gap_end,
		          life->asleep_at && life->asleep_at < now ? STATE_BLOCKED : STATE_UNKNOWN);
}

static struct life *last_of(const GPtrArray *all)
{
	return all && all->len ? all->pdata[all->len - 1] : NULL;
}

static struct life *find_living(const struct lives *lives, pid_t tid)
{
	struct life *life = last_of(g_hash_table_lookup(lives->by_tid, GINT_TO_POINTER(tid)));

	return life && life->end == UINT64_MAX ? life : NULL;
}

static struct life *add_life(struct lives *lives, pid_t tid)
{
	GPtrArray *all = g_hash_table_lookup(lives->by_tid, GINT_TO_POINTER(tid));
	struct life *life = g_new(struct life, 1);

	if (!all) {
		all = g_ptr_array_new_with_free_func(life_free);
		g_hash_table_insert(lives->by_tid, GINT_TO_POINTER(tid), all);
	}
	*life = (struct life){ .end = UINT64_MAX };
	schedule_init(&life->news);
	g_ptr_array_add(all, life);
	return life;
}

void lives_begin(struct lives *lives, uint64_t time)
{
	lives->start = lives->gap_end = time;
}

void lives_meet(struct lives *lives, pid_t tid, uint64_t asleep_at)
{
	struct life *life = find_living(lives, tid) ?: add_life(lives, tid);

	life->is_early = true;
	assume_running(lives, life, asleep_at);
}

void lives_drop_unmet(struct lives *lives)
{
	GHashTableIter each;

	g_hash_table_iter_init(&each, lives->by_tid);
	for (void *all; g_hash_table_iter_next(&each, NULL, &all);)
		if (!last_of(all)->is_assumed)
			last_of(all)->end = lives->start;
}

void lives_take_switch(struct lives *lives, pid_t tid, enum switch_kind kind, uint64_t time)
{
	static const enum run_state states[SWITCH_EXIT + 1] = {
		[SWITCH_BLOCKED] = STATE_BLOCKED, [SWITCH_PREEMPTED] = STATE_PREEMPTED
	};
	struct life *life = find_living(lives, tid);

	if (life && kind == SWITCH_EXEC && time > lives->start)
		g_steal_pointer(&life)->end = time;
	if (!life) {
		life = add_life(lives, tid);
		if (time <= lives->gap_end)
			assume_running(lives, life, 0);
	}
	if (kind == SWITCH_EXIT)
		life->end = time;
	if (time <= lives->gap_end) {
		lives->dropped += time > lives->start;
		return;
	}
	if (kind == SWITCH_IN)
		lives_withdraw_assumption(lives, life, time);
	life->is_assumed = false;
	add_phase(lives, life, time, states[kind]);
}

void lives_take_gap(struct lives *lives, uint64_t start, uint64_t end)
{
	uint64_t earlier_end = lives->gap_end;
	GHashTableIter each;

	lives->gap_end = end;
	g_hash_table_iter_init(&each, lives->by_tid);
	for (void *all; g_hash_table_iter_next(&each, NULL, &all);) {
		struct life *life = last_of(all);

		if (life->end != UINT64_MAX)
			continue;
		add_phase(lives, life, life->is_assumed ? earlier_end : start, STATE_UNKNOWN);
		assume_running(lives, life, 0);
	}
}

/* A second claim means an exec that went unseen: an early one, or one whose record was lost. */
static bool may_claim(const struct lives *lives, const struct life *life, uint64_t time)
{
	bool is_early_exec = life->claimed_at <= lives->start && life->claimed_at < time &&
	                     (time <= lives->start || lives->gap_end == lives->start);

	return !life->claimed_at || is_early_exec;
}

void lives_claim(struct lives *lives, pid_t tid, uint64_t time, struct life **holder)
{
	GPtrArray *all = g_hash_table_lookup(lives->by_tid, GINT_TO_POINTER(tid));
	struct life *life = NULL;

	for (size_t i = 0; all && i < all->len && !life; i++)
		if (time < ((struct life *)all->pdata[i])->end)
			life = all->pdata[i];
	if (!life && lives->start == UINT64_MAX)
		life = add_life(lives, tid);
	if (!life || !may_claim(lives, life, time))
		return;
	if (life->holder)
		*life->holder = NULL;
	life->claimed_at = time;
	life->handed_over = 0;
	life->holder = holder;
	*holder = life;
}

void lives_hand_over(struct lives *lives, struct life *life, struct schedule *schedule)
{
	lives->dropped += schedule_copy(schedule, &life->news, life->handed_over);
	if (!life->is_early || schedule_added(&life->news) > MAX_KEPT_PHASES)
		schedule_reset(&life->news);
	life->handed_over = schedule_added(&life->news);
}

static gboolean forget_ended(G_GNUC_UNUSED void *tid, void *value, void *time)
{
	GPtrArray *all = value;

	for (size_t i = all->len; i-- > 0;) {
		const struct life *life = all->pdata[i];

		if (!life->holder && life->end < *(uint64_t *)time)
			g_ptr_array_remove_index(all, i);
	}
	return all->len == 0;
}

void lives_forget(struct lives *lives, uint64_t time)
{
	g_hash_table_foreach_remove(lives->by_tid, forget_ended, &time);
}
