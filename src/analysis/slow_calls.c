#include "analysis/slow_calls.h"

enum call_tag {
	TAG_UNTOLD,
	TAG_TOLD,
};

struct sieve {
	uint64_t min_ns;
	const struct visitor *visitor;
	void *view;
};

static void tell_entries(const struct sieve *sieve, const struct trace_thread *thread,
                         struct call *top)
{
	struct call *call = top;

	while (call->depth > 0 && call->tag == TAG_UNTOLD)
		call--;
	while (++call <= top) {
		call->tag = TAG_TOLD;
		if (call->is_shown)
			sieve->visitor->enter(sieve->view, thread, call, call->entered_ns);
	}
}

ALWAYS_INLINE void hold_entry(void *view, const struct trace_thread *thread, struct call *call,
                              uint64_t time_ns)
{
	const struct sieve *sieve = view;

	call->tag = TAG_UNTOLD;
	if (G_LIKELY(call->origin == CALL_ENTERED))
		return;
	tell_entries(sieve, thread, call - 1);
	call->tag = TAG_TOLD;
	sieve->visitor->enter(sieve->view, thread, call, time_ns);
}

ALWAYS_INLINE void judge_call(void *view, const struct trace_thread *thread, struct call *call,
                              struct call_end end)
{
	const struct sieve *sieve = view;

	if (call->tag == TAG_UNTOLD && end.stint_ns < sieve->min_ns && end.fate <= FATE_VANISHED)
		return;
	tell_entries(sieve, thread, call);
	sieve->visitor->leave(sieve->view, thread, call, end);
}

static void pass_loss(void *view, const struct trace_thread *thread, struct call *top,
                      uint64_t time_ns, uint64_t events)
{
	const struct sieve *sieve = view;

	tell_entries(sieve, thread, top);
	sieve->visitor->lose(sieve->view, thread, top, time_ns, events);
}

static void pass_firing(void *view, const struct trace_thread *thread, struct call *top,
                        const struct firing *firing)
{
	const struct sieve *sieve = view;

	if (!sieve->visitor->fire)
		return;
	tell_entries(sieve, thread, top);
	sieve->visitor->fire(sieve->view, thread, top, firing);
}

/* It is shown only inside a call that is already known to be slow, or outside all calls. */
static void pass_heap(void *view, const struct trace_thread *thread, struct call *top,
                      uint64_t time_ns, const struct heap_event *event)
{
	const struct sieve *sieve = view;

	if (!sieve->visitor->heap || (top->depth > 0 && time_ns - top->entered_ns < sieve->min_ns))
		return;
	tell_entries(sieve, thread, top);
	sieve->visitor->heap(sieve->view, thread, top, time_ns, event);
}

/* The calls around a long wait are long too. */
static void pass_wait(void *view, const struct trace_thread *thread, struct call *top,
                      const struct wait *wait)
{
	const struct sieve *sieve = view;

	if (!sieve->visitor->wait || wait->end_ns - wait->start_ns < sieve->min_ns)
		return;
	tell_entries(sieve, thread, top);
	sieve->visitor->wait(sieve->view, thread, top, wait);
}

bool walk_slow_calls(struct cursor *cursor, uint64_t min_ns, const struct visitor *visitor,
                     void *view, GError **error)
{
	static const struct visitor sifter = { hold_entry,  judge_call,        pass_loss,
		                               pass_firing, .heap = pass_heap, .wait = pass_wait };

	if (min_ns == 0)
		return cursor_walk(cursor, visitor, view, error);
	return cursor_walk(cursor, &sifter, &(struct sieve){ min_ns, visitor, view }, error);
}
