#include "runtime/guests.h"

#include <errno.h>

#include "runtime/session.h"
#include "runtime/sys.h"

/* A tid can come round again after the recorder has given its lane to another thread. */
static bool is_writer_of(const struct writer *writer, uint32_t tid)
{
	const struct lane *lane = writer->lane;

	return writer->thread.tid == tid &&
	       (!lane || (lane->ready && lane->image == writer->image && lane->thread.tid == tid));
}

static bool is_vacant(const struct guest *guest, uint32_t owner, struct thread_identity thread)
{
	const struct thread_identity *known = &guest->writer.thread;

	return !owner || (known->tid == owner && known->pid_namespace == thread.pid_namespace &&
	                  (owner == thread.tid || SYS(SYS_tgkill, known->pid, owner, 0) == -ESRCH));
}

struct writer *guest_writer(uint32_t tid, const void *host)
{
	for (uint32_t i = 0; i < process.guest_count; i++) {
		struct guest *guest = &process.guests[i];

		if (guest->tid == tid && guest->host == host && is_writer_of(&guest->writer, tid))
			return &guest->writer;
	}

	struct thread_identity thread = process_identify();
	for (uint32_t i = 0; i < MAX_GUESTS; i++) {
		struct guest *guest = &process.guests[i];
		uint32_t owner = guest->tid;

		if (!is_vacant(guest, owner, thread) ||
		    !atomic_compare_exchange_strong(&guest->tid, &owner, thread.tid))
			continue;
		raise_to(&process.guest_count, i + 1);
		guest->host = host;
		guest->writer = (struct writer){
			.thread = thread,
			.image = thread.pid == process.pid ? process.image : session_new_image(),
		};
		return &guest->writer;
	}
	return NULL;
}

void guests_release(const void *host)
{
	for (uint32_t i = 0; i < process.guest_count; i++) {
		struct guest *guest = &process.guests[i];

		if (guest->host == host) {
			guest->host = NULL;
			guest->tid = 0;
		}
	}
}
