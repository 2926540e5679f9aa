#include "runtime/meters/calls.h"

#include "runtime/meters/meters.h"
#include "runtime/meters/rivals.h"
#include "runtime/meters/spans.h"

/* A call that lies this close above another is taken to be on the same stack. */
enum {
	SAME_STACK_POSITIONS = 12 * 1024 / sizeof(uintptr_t)
};

static bool is_running(const struct call *call, const struct meter *meter)
{
	const struct binding *binding = *(const struct binding *const volatile *)&call->binding;

	if (!binding || !call->is_open)
		return false;
	for (const struct step *step = binding->calls; step < binding->end; step++)
		if (step->meter == meter)
			return true;
	return false;
}

static bool is_recursive(const struct mark *mark, const struct meter *meter,
                         const struct call *call)
{
	const struct call *outermost = mark->outermost;

	return outermost && outermost != call &&
	       call->position - outermost->position - 1 >= SAME_STACK_POSITIONS &&
	       is_running(outermost, meter);
}

/* Returns the time at which the call starts. */
static uint64_t begin_step(const struct timekeeper *thread, const struct step *step,
                           const struct call *call)
{
	struct mark *mark = thread->marks ? &thread->marks[step->mark] : NULL;
	bool is_outermost = mark && !is_recursive(mark, step->meter, call);

	return count_start(step, thread->cpus, is_outermost ? mark_outermost(mark, call) : 0);
}

static void begin(struct timekeeper *thread, const struct binding *binding, struct call *call,
                  uint64_t position)
{
	call->self_ticks_before = thread->self_ticks;
	call->position = position;
	call->owed_gap = 0;
	call->is_open = true;
	call->binding = binding;
	for (const struct step *step = binding->calls; step < binding->end; step++)
		call->start = begin_step(thread, step, call);
}

static void add_profile(struct timekeeper *thread, struct meter *meter, const struct call *call,
                        uint64_t ticks, bool is_outermost)
{
	uint64_t self = ticks_between(thread->self_ticks - call->self_ticks_before, ticks);

	thread->self_ticks += self;
	/* What a call did while tracing was off may have been its callees' doing. */
	if (call->start >= bulletin->terms.on_since)
		meter_add(meter, thread->cpus, PAIR_SELF, ticks_to_ns(self));
	if (is_outermost)
		meter_add(meter, thread->cpus, PAIR_OUTERMOST, ticks_to_ns(ticks));
}

static void pay_gap(const struct timekeeper *thread, struct call *call)
{
	uint32_t owed = call->owed_gap;

	call->owed_gap = 0;
	if (owed && call->binding)
		meter_sample(call->binding->steps->gaps, thread->cpus, ticks_to_ns(owed - 1));
}

static void end(struct timekeeper *thread, const struct binding *binding, struct call *call,
                uint64_t now)
{
	uint64_t ticks = ticks_between(call->start, now);

	for (const struct step *step = binding->calls; step < binding->end; step++) {
		struct mark *mark = thread->marks ? &thread->marks[step->mark] : NULL;
		bool is_outermost = !mark || !is_recursive(mark, step->meter, call);

		meter_sample(step->meter, thread->cpus, ticks_to_ns(ticks));
		if (!step->gaps)
			add_profile(thread, step->meter, call, ticks, is_outermost);
		if (mark && is_outermost)
			mark_end(mark, step->gaps ? now : 0);
	}
	call->binding = NULL;
}

static void end_tail(struct timekeeper *thread, struct call *call, uint64_t now)
{
	struct call *tail = shadow_at(call->position, call->tails--);

	if (tail && tail->binding)
		end(thread, tail->binding, tail, now);
}

/* Whether an entry only carries on `call`, in a part that the compiler split off. */
static bool continues(const struct binding *binding, const struct call *call)
{
	const struct call *last = call ? shadow_at(call->position, call->tails) : NULL;
	const struct binding *outer = last && last->is_open ? last->binding : NULL;

	return outer && outer->family == binding->family && !outer->is_part;
}

static void count_untimed(const struct timekeeper *thread, const struct binding *binding)
{
	for (const struct step *step = binding->calls; step < binding->end; step++)
		meter_add(step->meter, thread->cpus, PAIR_STARTS, 0);
}

/* Threaded interpreters jump on for ever, so in a long chain a call ends where the next begins. */
static bool begin_tail(struct timekeeper *thread, const struct binding *binding, struct call *call)
{
	if (call->tails == MAX_TAILS)
		end_tail(thread, call, clock_exact());

	struct call *tail = shadow_at(call->position, call->tails + 1);
	if (!tail)
		return false;
	call->tails++;
	begin(thread, binding, tail, call->position);
	return true;
}

/* `call` is NULL if the return will not be seen. Returns whether it is left to begin. */
static bool prepare(struct timekeeper *thread, const struct binding *binding, struct call *call,
                    bool is_tail)
{
	for (const struct step *step = binding->steps; step < binding->calls; step++)
		span_step(thread, step, (struct fields){ 0 });
	if (binding->is_part && continues(binding, is_tail ? call : thread->innermost))
		return false;
	if (call && !is_tail)
		return true;
	if (!call || !call->position || !begin_tail(thread, binding, call))
		count_untimed(thread, binding);
	return false;
}

void calls_enter(uint64_t word, uint64_t owner)
{
	struct timekeeper spare, *thread = timekeeper_of_caller(&spare);
	const struct binding *binding = bindings[event_site(word)];
	uint64_t position = event_value(word);
	unsigned kind = event_kind(word);

	if (!thread || !binding)
		return;

	struct call *call = kind == EVENT_UNTIMED ? NULL : shadow_at(position, 0);
	if (call && kind == EVENT_ENTRY) {
		pay_gap(thread, call);
		if (call->binding)
			rivals_set_aside(call);
		call->binding = NULL;
		call->owner = owner;
		call->position = position;
		call->tails = 0;
		call->outer = thread->innermost;
	}
	if (!prepare(thread, binding, call, kind == EVENT_TAIL) || !call)
		return;
	thread->innermost = call;
	begin(thread, binding, call, position);
}

/* Whether the record may be of another call than the one that returns. */
static bool is_in_doubt(const struct call *call, uint64_t owner)
{
	return call->has_rivals && owner != UNKNOWN_OWNER &&
	       (call->owner != owner || (!call->binding && !call->tails));
}

void calls_leave_at(struct timekeeper *thread, uint64_t word, uint64_t owner, uint64_t now)
{
	struct call *call = shadow_at(event_value(word), 0);

	if (!call)
		return;
	pay_gap(thread, call);
	if (is_in_doubt(call, owner) && !rivals_bring_back(call, bindings[event_site(word)], owner))
		return;
	while (call->tails)
		end_tail(thread, call, now);
	if (call->binding)
		end(thread, call->binding, call, now);
	thread->innermost = call->outer;
}

void calls_leave(uint64_t word, uint64_t owner)
{
	struct timekeeper spare, *thread = timekeeper_of_caller(&spare);

	if (thread)
		calls_leave_at(thread, word, owner, clock_exact());
}

/* It keeps its start, since longjmp may only have suspended it. */
static void leave_innermost(struct timekeeper *thread)
{
	struct call *call = thread->innermost, *outer = call->outer;

	pay_gap(thread, call);
	for (unsigned level = 0; level <= call->tails; level++) {
		struct call *left = shadow_at(call->position, level);

		if (left)
			left->is_open = false;
	}
	/* Records that were left unannounced may have come to form a ring. */
	thread->innermost = outer && outer->position > call->position ? outer : NULL;
}

/* Every notice but a pause tells of calls that were left. */
static void hear_notice(enum notice notice, uint64_t position)
{
	struct timekeeper spare, *thread = timekeeper_of_caller(&spare);

	while (thread && thread->innermost && thread->innermost->position <= position)
		leave_innermost(thread);
	if (thread && thread->innermost && notice == NOTICE_UNWOUND)
		leave_innermost(thread);
}

void meters_hear(uint64_t word)
{
	unsigned kind = event_kind(word), notice = event_site(word);

	if (kind < EVENT_NOTICE && !event_site(word))
		return; /* A function that has no rules, and is probed only for its values. */
	if (kind == EVENT_EXIT)
		calls_leave(word, UNKNOWN_OWNER);
	else if (kind < EVENT_NOTICE)
		calls_enter(word, UNKNOWN_OWNER);
	else if (kind == EVENT_NOTICE && notice != NOTICE_PAUSE)
		hear_notice(notice, event_value(word));
}
