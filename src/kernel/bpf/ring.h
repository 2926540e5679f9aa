/*
 * ring.h: carries records to kernel/rings.c, from any context.
 *
 * It takes no lock, so it cannot deadlock in a traced lock function as the kernel's own ring
 * buffer can, and it wakes nobody, so it causes no events itself. A program stays on its CPU, but
 * interrupts and other tasks may write to the same ring at any point.
 */
#pragma once

#include "kernel/bpf/scope.h"

enum {
	RESERVE_TRIES = 4,
	THREAD_NOTES = 1 << 15,
};

const volatile uint32_t ring_size SEC(".rodata.ring"); /* a power of two */

/* The command sets the sizes. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(uint32_t));
} rings SEC(".maps");

/* Threads may share one, which costs only a second introduction or a needless doubt. */
struct thread_note {
	uint64_t introduced;
	uint32_t losses;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, THREAD_NOTES);
	__type(key, uint32_t);
	__type(value, struct thread_note);
} thread_notes SEC(".maps");

INLINE struct thread_note *thread_note(uint32_t thread)
{
	return bpf_map_lookup_elem(&thread_notes, &(uint32_t){ thread % THREAD_NOTES });
}

INLINE struct ring *own_ring(void)
{
	return bpf_map_lookup_elem(&rings, &(uint32_t){ bpf_get_smp_processor_id() });
}

/* The clock is read between the two looks at the head, so a ring's times never go back. */
INLINE void *ring_claim(struct ring *ring, uint32_t thread, uint32_t losses, uint32_t size,
                        uint32_t room)
{
	for (int try = 0; try < RESERVE_TRIES; try++) {
		uint64_t head = ONCE(ring->head);

		/* Pairs with the release (A) in kernel/rings.c: the room has been zeroed. */
		if ((int64_t)(head + size - ONCE(ring->tail)) > room)
			return NULL;

		uint64_t time = bpf_ktime_get_ns();

		if (__sync_val_compare_and_swap(&ring->head, head, head + size) != head)
			continue;

		struct kernel_record *record = (void *)&ring->data[head & (ring_size - 8)];

		record->thread = thread;
		record->time = time;
		record->losses = losses;
		return record;
	}
	return NULL;
}

/* Release (B), pairs with the acquire in kernel/rings.c. `size` is that of the reservation. */
INLINE void ring_commit(struct kernel_record *record, enum kernel_record_type type, uint32_t size)
{
	__sync_lock_test_and_set(&record->seal,
	                         (struct kernel_record){ .type = type, .size = size }.seal);
}

INLINE uint64_t thread_identity(const struct task_struct *task, uint32_t thread)
{
	const uint64_t *name = (const uint64_t *)task->comm;

	return task->start_time + ((task->self_exec_id << 32 | thread) << 16) + name[0] * 3 +
	       name[1] * 5;
}

INLINE bool introduce(const struct task_struct *task, uint32_t thread)
{
	uint64_t identity = thread_identity(task, thread);
	struct thread_note *note = thread_note(thread);
	struct ring *ring = own_ring();
	struct kernel_thread_record *it =
		note && ring ? ring_claim(ring, thread, note->losses, sizeof(*it), ring_size)
			     : NULL;

	if (!it)
		return false;

	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const struct upid *own = pid_at_level(pid, BPF_CORE_READ(pid, level));

	it->own_tid = BPF_CORE_READ(own, nr);
	it->own_namespace = BPF_CORE_READ(own, ns, ns.inum);
	it->task = (uint64_t)task;
	it->stack = (uint64_t)task->stack;
	it->start_time = task->start_time;
	it->process_start_time = task->group_leader->start_time;
	it->execs = task->self_exec_id;
	it->pid = shown_pid(task->group_leader);
	it->tid = shown_pid(task) ?: thread;
	it->parent_pid = shown_pid(task->real_parent->group_leader);
	bpf_probe_read_kernel_str(it->name, sizeof(it->name), task->comm);
	bpf_probe_read_kernel_str(it->program, sizeof(it->program),
	                          BPF_CORE_READ(task, mm, exe_file, f_path.dentry, d_name.name));
	ring_commit(&it->record, KERNEL_THREAD, sizeof(*it));
	note->introduced = identity;
	return true;
}

/*
 * A zeroed record of the current task, which must then be committed; or NULL, and it counts as
 * lost. `size` is a multiple of 8, and at most MAX_RECORD_SIZE.
 */
INLINE void *ring_reserve(const struct task_struct *task, uint32_t size)
{
	uint32_t thread = thread_key(task);
	struct thread_note *note = thread_note(thread);
	struct ring *ring = own_ring();
	void *record = NULL;

	if (!note || !ring)
		return NULL;
	/* The rest is kept for introductions, without which a thread's calls could not nest. */
	if (note->introduced == thread_identity(task, thread) || introduce(task, thread))
		record = ring_claim(ring, thread, note->losses, size, ring_size - ring_size / 8);
	if (!record) {
		__sync_fetch_and_add(&note->losses, 1);
		__sync_fetch_and_add(&ring->lost, 1);
	}
	return record;
}

/* Some time after the task's last instruction. It only frees memory, so its loss is none. */
SEC("tp_btf/sched_process_free")
int tell_thread_gone(void *context)
{
	const struct task_struct *task = ARGUMENT(struct task_struct *, context, 0);
	const struct thread_note *note = thread_note(task->pid);
	struct ring *ring = own_ring();

	if (!note || !note->introduced || !ring)
		return 0;

	struct kernel_call_record *gone = ring_claim(ring, task->pid, 0, sizeof(*gone), ring_size);

	if (gone) {
		gone->position = (uint64_t)task;
		ring_commit(&gone->record, KERNEL_THREAD_GONE, sizeof(*gone));
	}
	return 0;
}
