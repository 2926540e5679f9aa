/*
 * scope.h: which tasks are traced, and what they are called. Every BPF object includes this once;
 * kernel/object.c runs its programs.
 */
#pragma once

#include "kernel/bpf/pid_bits.h"

const volatile struct kernel_scope scope SEC(".rodata.scope");
struct scope_state scope_state SEC(".data.scope");

/* By tgid. Every fork writes the child's bit, so a number that is used again is clean. */
PID_BITS followed SEC(".maps");

INLINE bool is_followed(uint32_t tgid)
{
	return has_bit(&followed, tgid);
}

INLINE void set_followed(uint32_t tgid, bool follows)
{
	set_bit(&followed, tgid, follows);
}

enum context_level {
	IN_TASK,
	IN_SOFT_INTERRUPT,
	IN_HARD_INTERRUPT,
	IN_NMI,
	CONTEXT_LEVELS
};

INLINE enum context_level context_level(void)
{
	const int nmi = 0xf00000, hard = 0xf0000, serving_soft = 0x100;
	int count = arch_preempt_count();

	if (count & (nmi | hard))
		return count & nmi ? IN_NMI : IN_HARD_INTERRUPT;
	return count & serving_soft ? IN_SOFT_INTERRUPT : IN_TASK;
}

INLINE bool in_interrupt(void)
{
	return context_level() != IN_TASK;
}

/* For the current task. An interrupt counts for the task that it interrupts. */
INLINE bool is_in_scope(struct task_struct *task)
{
	if (!ONCE(scope_state.is_on))
		return false;
	if (scope.kind == SCOPE_SYSTEM)
		return (uint32_t)task->tgid != scope_state.own_tgid || in_interrupt();
	return is_followed(task->tgid) &&
	       !arch_is_tracers_call((const struct pt_regs *)bpf_task_pt_regs(task));
}

/* For the current task. No two live tasks share a key, not even the idle ones. */
INLINE uint32_t thread_key(const struct task_struct *task)
{
	return task->pid ?: FIRST_IDLE_TID + bpf_get_smp_processor_id();
}

INLINE const struct upid *pid_at_level(const struct pid *pid, uint32_t level)
{
	const uint32_t levels = 64; /* the verifier wants a bound */

	return (const void *)((const char *)pid->numbers + level % levels * sizeof(struct upid));
}

/* Its number in probewire's PID namespace, or see FIRST_OUTSIDE_PID. 0 for an idle task. */
INLINE uint32_t shown_pid(const struct task_struct *task)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	uint32_t level = scope_state.level;
	const struct upid *ours = pid_at_level(pid, level);

	if (level == 0 || task->pid == 0)
		return task->pid;
	if (BPF_CORE_READ(pid, level) >= level &&
	    (uint64_t)BPF_CORE_READ(ours, ns) == scope_state.pid_namespace)
		return BPF_CORE_READ(ours, nr);
	return FIRST_OUTSIDE_PID + task->pid;
}

/* probewire runs this itself, once for each task. */
SEC("iter/task")
int find_root(const struct bpf_iter__task *context)
{
	const struct task_struct *self = bpf_get_current_task_btf(), *task = context->task;
	const struct upid *own =
		pid_at_level(BPF_CORE_READ(self, thread_pid), self->thread_pid->level);

	scope_state.own_tgid = self->tgid;
	scope_state.level = self->thread_pid->level;
	scope_state.pid_namespace = (uint64_t)BPF_CORE_READ(own, ns);
	if (scope.kind == SCOPE_SYSTEM || !task || shown_pid(task) != (uint32_t)scope.pid)
		return 0;
	scope_state.root_tgid = task->tgid;
	if (scope.kind == SCOPE_PROCESS)
		set_followed(task->tgid, true);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int follow_fork(void *context)
{
	const struct task_struct *parent = ARGUMENT(struct task_struct *, context, 0);
	const struct task_struct *child = ARGUMENT(struct task_struct *, context, 1);

	if (child->tgid != parent->tgid)
		set_followed(child->tgid, is_followed(parent->tgid));
	return 0;
}

SEC("tp_btf/sched_process_exec")
int follow_exec(void *context)
{
	const struct task_struct *task = ARGUMENT(struct task_struct *, context, 0);

	if ((uint32_t)task->real_parent->tgid == scope_state.root_tgid)
		set_followed(task->tgid, true);
	return 0;
}
