#include "record/kernel/writing.h"

#include "record/kernel/source.h"
#include "record/kernel/steps.h"

static void start_alone(struct kernel_thread *thread)
{
	struct recording *recording = thread->source->recording;
	uint64_t time = ((const struct kernel_record *)thread->steps->str)->time;

	thread->scribe = &thread->own;
	scribe_init(thread->scribe, recording,
	            catalog_add_thread(recording->catalog, &thread->process->id,
	                               thread->process->entry, thread->tid, thread->name),
	            time);
	thread->own.tid = thread->tid;
	if (recording->switches)
		thread->own.waits = thread_waits_new(recording->switches, thread->tid, time);
}

/* Of two processes with one pid, a reader takes the later for the other's exec. */
static void start_forerunners(struct kernel_threads *threads, const struct kernel_process *process)
{
	for (size_t i = 0; i < threads->unwritten->len; i++) {
		struct kernel_thread *other = threads->unwritten->pdata[i];

		if (!other->scribe && other->process->entry.pid == process->entry.pid &&
		    other->process->born < process->born)
			start_alone(other);
	}
}

bool kernel_threads_join(struct kernel_threads *threads, struct stream *stream, uint64_t time)
{
	struct kernel_thread *thread = kernel_threads_find(threads, stream->lane->thread, time);

	if (!thread || thread->pairing)
		return false;
	/* A thread of a nested namespace may have ended before /proc could tell its numbers. */
	stream->task = (struct task){ thread->process->entry.pid, thread->tid };
	start_forerunners(threads, thread->process);
	thread->process->id = thread->process->id ?: stream->image->id;
	thread->process->entry.program = stream->lane->program;
	if (!thread->scribe && thread->steps->len)
		start_alone(thread);
	stream->image->id = thread->process->id;
	stream->image->is_joined = true;
	stream_begin(stream, thread->scribe, time);
	thread->process->id = stream->image->id;
	thread->pairing = &stream->pairing;
	thread->scribe = &stream->pairing.scribe;
	stream->kernel = thread;
	return true;
}

void kernel_threads_part(struct stream *stream)
{
	struct kernel_thread *thread = g_steal_pointer(&stream->kernel);

	g_string_truncate(thread->steps, 0);
	thread->steps_written = thread->depth = 0;
	thread->pairing = NULL;
	thread->scribe = NULL;
}

static void finish_alone(struct kernel_thread *thread, uint64_t time)
{
	if (thread->own.waits)
		thread_waits_finish(thread->own.waits);
	while (stack_depth(&thread->own.stack))
		scribe_close(&thread->own, OP_LEFT_OPEN, time);
	scribe_clear(&thread->own);
	trace_writer_retire(thread->own.writer, RECORD_THREAD, thread->own.thread);
	thread->scribe = NULL;
}

void kernel_threads_write(struct kernel_threads *threads, uint64_t until, bool sweeps)
{
	size_t kept = 0;

	for (size_t i = 0; i < threads->unwritten->len; i++)
		if (!((struct kernel_thread *)threads->unwritten->pdata[i])->scribe)
			start_alone(threads->unwritten->pdata[i]);
	g_ptr_array_set_size(threads->unwritten, 0);
	for (size_t i = 0; i < threads->all->len; i++) {
		struct kernel_thread *thread = threads->all->pdata[i];
		bool is_alone = thread->scribe == &thread->own;

		if (is_alone && (sweeps || kernel_thread_is_full(thread))) {
			kernel_steps_write(thread, until);
			scribe_flush(thread->scribe);
		}
		if (!sweeps || !thread->has_ended || thread->pairing) {
			threads->all->pdata[kept++] = thread;
			continue;
		}
		if (is_alone)
			finish_alone(thread, 0);
		kernel_threads_forget(threads, thread);
	}
	g_ptr_array_set_size(threads->all, kept);
}

void kernel_threads_finish(struct kernel_threads *threads, uint64_t time)
{
	for (size_t i = 0; i < threads->all->len; i++) {
		struct kernel_thread *thread = threads->all->pdata[i];

		if (thread->scribe)
			finish_alone(thread, time);
	}
}
