#include "record/kernel/thread.h"

#include "base/text.h"

enum {
	/* A task's stack is aligned to its size, which is at least this. */
	STACK_SIZE = 16 << 10,
	MAX_DEPTH = 1024,
};

struct kernel_call {
	uint64_t position;
	uint32_t cookie;
};

static inline void add_step(struct kernel_thread *thread, uint16_t type, uint32_t id, uint64_t time)
{
	struct kernel_record step = { .type = type, .size = sizeof(step), .time = time, .id = id };

	text_append(thread->steps, (const char *)&step, sizeof(step));
}

static inline size_t close_calls(struct kernel_thread *thread, size_t floor, enum op how,
                                 uint64_t time)
{
	size_t count = thread->depth - floor;

	for (; thread->depth > floor; thread->depth--)
		add_step(thread, STEP_CLOSE, how, time);
	return count;
}

size_t kernel_thread_close_all(struct kernel_thread *thread, enum op how, uint64_t time)
{
	return close_calls(thread, 0, how, time);
}

/*
 * How many of the open calls can still be running at this entry. An interrupt may change stacks,
 * but does not go back to an earlier one before it is over. A tail call keeps its caller's
 * position.
 */
static size_t depth_around(const struct kernel_thread *thread, struct kernel_call entry)
{
	bool is_on_own_stack = entry.position / STACK_SIZE == thread->stack / STACK_SIZE;
	size_t depth = thread->depth;

	for (size_t at = depth; at > 0; at--) {
		struct kernel_call open = thread->calls[at - 1];

		if (open.position / STACK_SIZE != entry.position / STACK_SIZE)
			continue;
		if (open.position > entry.position ||
		    (open.position == entry.position && open.cookie != entry.cookie))
			return at < MAX_DEPTH ? at : 0;
		depth = at - 1;
	}
	return is_on_own_stack || depth == MAX_DEPTH ? 0 : depth;
}

static size_t take_entry(struct kernel_thread *thread, struct kernel_call call, uint64_t time)
{
	size_t missed =
		close_calls(thread, depth_around(thread, call), OP_VANISH, thread->last_time);

	if (thread->depth == thread->room) {
		thread->room = 2 * thread->room + 4;
		thread->calls = g_renew(struct kernel_call, thread->calls, thread->room);
	}
	thread->calls[thread->depth++] = call;
	add_step(thread, STEP_ENTER, call.cookie, time);
	return missed;
}

/* The return of a call that began before the tracing did is passed over. */
static size_t take_return(struct kernel_thread *thread, struct kernel_call call, uint64_t time)
{
	for (size_t at = thread->depth; at > 0; at--) {
		struct kernel_call open = thread->calls[at - 1];

		if (open.position == call.position && open.cookie == call.cookie) {
			size_t missed = close_calls(thread, at, OP_VANISH, thread->last_time);

			close_calls(thread, at - 1, OP_RETURN, time);
			return missed;
		}
	}
	return 0;
}

size_t kernel_thread_take(struct kernel_thread *thread, const struct kernel_record *record)
{
	size_t missed = 0;

	if (record->type == KERNEL_ENTRY || record->type == KERNEL_RETURN) {
		struct kernel_call call = { ((const struct kernel_call_record *)record)->position,
			                    record->id };

		missed = record->type == KERNEL_ENTRY ? take_entry(thread, call, record->time)
		                                      : take_return(thread, call, record->time);
	} else {
		text_append(thread->steps, (const char *)record, record->size);
	}
	thread->last_time = record->time;
	return missed;
}

void kernel_thread_lose(struct kernel_thread *thread, uint32_t count)
{
	close_calls(thread, 0, OP_VANISH, thread->last_time);
	if (count)
		add_step(thread, STEP_LOST, count, thread->last_time);
}

void kernel_thread_enter_window(struct kernel_thread *thread, uint64_t start, uint64_t time)
{
	thread->on_since = start;
	add_step(thread, STEP_WINDOW, 0, time);
}
