#include "record/kernel/steps.h"

#include "record/calls/pauses.h"
#include "record/calls/stacks.h"
#include "record/fields.h"
#include "record/kernel/heap/source.h"

static const struct kernel_record *next_step(const struct kernel_thread *thread)
{
	return kernel_thread_backlog(thread)
	               ? (const struct kernel_record *)(thread->steps->str + thread->steps_written)
	               : NULL;
}

static bool is_in_kernel(const struct scribe *scribe)
{
	return scribe->stack.top->flags & FRAME_KERNEL;
}

static void write_entry(struct kernel_thread *thread, const struct kernel_record *step)
{
	const struct kernel_source *source = thread->source;
	uint64_t word =
		catalog_kernel_entry(source->recording->catalog,
	                             &kernel_function_at(source->functions, step->id)->function);

	scribe_enter(thread->scribe, (struct event){ step->time, word },
	             catalog_site(source->recording->catalog, word), FRAME_KERNEL);
}

static void write_tracepoint(struct kernel_thread *thread, const struct kernel_record *step)
{
	struct event event = { step->time, data_word(DATA_FIELDS, 0, step->id) };
	struct value values[PWIRE_MAX_FIELDS];

	kernel_tracepoint_values(thread->source->tracepoints->pdata[step->id],
	                         bytes_of(step + 1, step->size - sizeof(*step)), values);
	fields_write(thread->scribe, fields_entry(thread->source->recording, event), values,
	             step->time);
}

static void write_step(struct kernel_thread *thread, const struct kernel_record *step)
{
	if (thread->pairing) {
		if (step->type == STEP_WINDOW)
			pauses_advance(thread->pairing, step->time);
		if (top_of(thread->pairing)->flags & FRAME_UNTIMED)
			close_untimed_but(thread->pairing, 0);
		thread->pairing->time = MAX(thread->pairing->time, step->time);
	}
	switch (step->type) {
	case STEP_ENTER:
		write_entry(thread, step);
		break;
	case STEP_CLOSE:
		/* Unless the stream has shown meanwhile that the call was over. */
		if (is_in_kernel(thread->scribe))
			scribe_close(thread->scribe, step->id, step->time);
		break;
	case STEP_LOST:
		scribe_lost(thread->scribe, step->id, step->time);
		break;
	case KERNEL_TRACEPOINT:
		write_tracepoint(thread, step);
		break;
	case KERNEL_HEAP:
		kernel_heap_write_step(thread->scribe, step);
		break;
	default:
		break;
	}
	thread->steps_written += step->size;
}

void kernel_steps_write(struct kernel_thread *thread, uint64_t until)
{
	if (thread->scribe->waits)
		thread_waits_update(thread->scribe->waits);
	for (const struct kernel_record *step; (step = next_step(thread)) && step->time <= until;)
		write_step(thread, step);
	if (thread->steps_written >= kernel_thread_backlog(thread)) {
		g_string_erase(thread->steps, 0, thread->steps_written);
		thread->steps_written = 0;
	}
}

/*
 * An event is late if the kernel interrupted its probe after the clock was read. Then it belongs
 * behind the open calls, which had returned by the time that we first saw it.
 */
static bool wait_for_return(struct kernel_thread *thread, uint64_t until)
{
	const struct kernel_record *step;

	thread->late_since = thread->late_since ?: monotonic_ns();
	while (is_in_kernel(thread->scribe) && (step = next_step(thread)) && step->time <= until)
		write_step(thread, step);
	return !is_in_kernel(thread->scribe) || until >= thread->late_since;
}

uint64_t kernel_steps_write_before(struct kernel_thread *thread, uint64_t time, uint64_t until)
{
	const struct kernel_record *step;

	while ((step = next_step(thread)) && step->time < time + (step->type == STEP_CLOSE))
		write_step(thread, step);
	if (is_in_kernel(thread->scribe) && time <= thread->pairing->time &&
	    !wait_for_return(thread, until))
		return 0;
	thread->late_since = 0;
	leave_kernel(thread->pairing);
	step = next_step(thread);
	return step ? CLAMP(step->time, time, until) : until;
}
