/*
 * The short cut past calls.c for plain calls, which are most: those of a function with one
 * histogram, on a thread that has met it before. It does what calls.c would, in the same order.
 *
 * The CPU hides about a hundred instructions behind each read of the clock, and this is to fit
 * there. It does not hide a store whose address depends on that read, so a short gap is sampled
 * with the call's end, where it also stays out of the call's own time.
 */
#pragma GCC visibility push(hidden) /* saves a load for each variable */

#include "base/inline.h"
#include "runtime/meters/calls.h"

static inline bool is_plain_thread(void)
{
	return timekeeper.generation ==
	       atomic_load_explicit(&process.generation, memory_order_relaxed);
}

static inline bool is_directly_within(const struct call *outermost, const struct binding *binding,
                                      uint64_t position)
{
	return outermost->binding == binding && outermost->is_open &&
	       outermost->position > position;
}

__attribute__((noinline)) static void start_slowly(const struct step *step, struct call *call,
                                                   uint64_t last_end, bool is_counted)
{
	call->start = (is_counted ? close_gap : count_start)(step, timekeeper.cpus, last_end);
}

void meters_enter(uint64_t word, uint64_t owner)
{
	const struct binding *binding = bindings[event_site(word)];
	uint64_t position = event_value(word), last_end = 0;
	struct call *call = shadow_find(position);

	if (UNLIKELY(!call || event_kind(word) != EVENT_ENTRY || !binding->is_plain ||
	             !is_plain_thread() || call->binding))
		return calls_enter(word, owner);

	const struct step *step = binding->steps;
	struct mark *mark = &timekeeper.marks[step->mark];
	const struct call *outermost = mark->outermost;

	if (UNLIKELY(outermost && !is_directly_within(outermost, binding, position)))
		return calls_enter(word, owner);
	call->position = position;
	call->owner = owner;
	call->owed_gap = 0;
	call->tails = 0;
	call->is_open = true;
	call->outer = timekeeper.innermost;
	call->binding = binding;
	timekeeper.innermost = call;
	if (!outermost)
		last_end = mark_outermost(mark, call);

	uint32_t cpu = arch_current_cpu(rseq_offset);
	struct row *row = meter_row(step->meter, timekeeper.cpus, cpu);

	if (UNLIKELY(!row || !arch_count_on_cpu(rseq_offset, cpu, &row->pairs[PAIR_STARTS])))
		return start_slowly(step, call, last_end, false);
	call->start = arch_counter();
	if (!last_end)
		return;
	if (UNLIKELY(call->start - last_end >= LONG_GAP_TICKS))
		return start_slowly(step, call, last_end, true);
	call->owed_gap = call->start - last_end + 1;
}

/* For less than FEW_TICKS, of which a sum takes centuries to wrap. */
static inline __attribute__((always_inline)) bool try_sample(struct meter *meter, uint64_t ticks)
{
	ptrdiff_t rseq = rseq_offset;
	uint32_t cpu = arch_current_cpu(rseq);
	struct row *row = meter_row(meter, timekeeper.cpus, cpu);
	uint64_t ns = few_ticks_to_ns(ticks);

	if (UNLIKELY(!row || ns > atomic_load_explicit(&row->max, memory_order_relaxed)))
		return false;
	return arch_add_on_cpu(rseq, cpu, row->pairs + PAIR_FIRST_SLOT + slot_of(ns, meter->bits),
	                       ns, false);
}

__attribute__((noinline)) static void sample_slowly(const struct step *step, uint64_t ticks,
                                                    uint32_t owed_gap)
{
	if (owed_gap)
		meter_sample(step->gaps, timekeeper.cpus, ticks_to_ns(owed_gap - 1));
	meter_sample(step->meter, timekeeper.cpus, ticks_to_ns((int64_t)ticks < 0 ? 0 : ticks));
}

void meters_leave(uint64_t word, uint64_t owner)
{
	if (UNLIKELY(!is_plain_thread()))
		return calls_leave(word, owner);

	uint64_t now = arch_counter(), position = event_value(word);
	struct call *call = shadow_find(position);

	if (UNLIKELY(!call || !call->binding || !call->binding->is_plain || call->tails ||
	             call->owner != owner))
		return calls_leave_at(&timekeeper, word, owner, now);

	const struct step *step = call->binding->steps;
	struct mark *mark = &timekeeper.marks[step->mark];
	const struct call *outermost = mark->outermost;
	uint64_t ticks = now - call->start;
	uint32_t owed_gap = call->owed_gap;

	if (outermost == call)
		mark_end(mark, now);
	else if (UNLIKELY(!outermost || !is_directly_within(outermost, call->binding, position)))
		return calls_leave_at(&timekeeper, word, owner, now);
	call->binding = NULL;
	timekeeper.innermost = call->outer;
	if (owed_gap && UNLIKELY(!try_sample(step->gaps, owed_gap - 1)))
		return sample_slowly(step, ticks, owed_gap);
	if (UNLIKELY(ticks >= FEW_TICKS || !try_sample(step->meter, ticks)))
		sample_slowly(step, ticks, 0);
}
