/* record.bpf.c: the programs of `record --kernel`, which put calls and tracepoints into rings. */
#include "kernel/bpf/heap.h"
#include "kernel/bpf/hooks.h"
#include "kernel/bpf/ring.h"

enum {
	COMMON_FIELDS_SIZE = 8, /* the kernel has overwritten them */
};

INLINE void put_call(struct task_struct *task, enum kernel_record_type type, uint32_t cookie,
                     uint64_t position)
{
	struct kernel_call_record *call = ring_reserve(task, sizeof(*call));

	if (!call)
		return;
	call->record.id = cookie;
	call->position = position;
	ring_commit(&call->record, type, sizeof(*call));
}

INLINE void on_entry(struct task_struct *task, uint32_t cookie, uint64_t position)
{
	put_call(task, KERNEL_ENTRY, cookie, position);
}

INLINE void on_return(struct task_struct *task, uint32_t cookie, uint64_t position)
{
	put_call(task, KERNEL_RETURN, cookie, position);
}

INLINE uint64_t size_of(const char *fields, struct tracepoint_extent extent)
{
	uint32_t locator = 0;

	if (extent.last_locator)
		bpf_probe_read_kernel(&locator, sizeof(locator), fields + extent.last_locator);
	return tracepoint_size(extent, locator);
}

SEC("tracepoint")
int put_tracepoint(char *fields)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!is_in_scope(task))
		return PASS_ON;

	union tracepoint_cookie cookie = { .word = bpf_get_attach_cookie(fields) };
	uint64_t copied = size_of(fields, cookie.extent) - COMMON_FIELDS_SIZE;

	barrier_var(copied);
	if (copied > MAX_TRACEPOINT_SIZE)
		copied = MAX_TRACEPOINT_SIZE;

	uint32_t size = sizeof(struct kernel_record) + (copied + 7) / 8 * 8;
	struct kernel_record *record = ring_reserve(task, size);

	if (record) {
		record->id = cookie.id;
		bpf_probe_read_kernel(record + 1, copied, fields + COMMON_FIELDS_SIZE);
		ring_commit(record, KERNEL_TRACEPOINT, size);
	}
	return PASS_ON;
}

/*
 * The recorder must know of a thread before it runs any of its own code, to tell which of the
 * runtime's lanes is its. These run after the programs in scope.h.
 */
INLINE int introduce_if_followed(const struct task_struct *task)
{
	if (task && is_followed(task->tgid))
		introduce(task, task->pid);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int introduce_child(void *context)
{
	return introduce_if_followed(ARGUMENT(struct task_struct *, context, 1));
}

SEC("tp_btf/sched_process_exec")
int introduce_program(void *context)
{
	return introduce_if_followed(ARGUMENT(struct task_struct *, context, 0));
}

SEC("iter/task")
int introduce_present(const struct bpf_iter__task *context)
{
	return introduce_if_followed(context->task);
}
