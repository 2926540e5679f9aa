/*
 * hooks.h: the programs by which kernel/hooks.c hooks functions. Whoever includes this defines
 * on_entry() and on_return(), which run for the tasks in scope, in any context. An interrupt or
 * another task may run them on the same CPU meanwhile.
 *
 * The position is an address on the stack, the same at a call's entry and return, and lower for
 * the calls that it makes. An entry may lack its return, and a return its entry.
 */
#pragma once

#include "kernel/bpf/scope.h"

INLINE void on_entry(struct task_struct *task, uint32_t cookie, uint64_t position);
INLINE void on_return(struct task_struct *task, uint32_t cookie, uint64_t position);

INLINE int on_call(void *context, uint64_t position, bool at_return)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!is_in_scope(task))
		return 0;
	if (at_return)
		on_return(task, bpf_get_attach_cookie(context), position);
	else
		on_entry(task, bpf_get_attach_cookie(context), position);
	return 0;
}

/* These two are never attached. Each function gets copies of them. */
SEC("fentry/schedule")
int fentry_entry(void *context)
{
	return on_call(context, (uint64_t)context, false);
}

SEC("fexit/schedule")
int fentry_return(void *context)
{
	return on_call(context, (uint64_t)context, true);
}

/* The same goes for these, whose copies serve single kprobes or sets of them. */
SEC("kprobe")
int kprobe_entry(struct pt_regs *registers)
{
	return on_call(registers, arch_call_position(registers, false), false);
}

SEC("kretprobe")
int kprobe_return(struct pt_regs *registers)
{
	return on_call(registers, arch_call_position(registers, true), true);
}

struct system_calls system_calls SEC(".data.system_calls");

/* The last turn of a walk has no task. */
SEC("iter/task")
int copy_system_call_table(const struct bpf_iter__task *context)
{
	uint64_t size = system_calls.table_size;

	if (!context->task && size <= sizeof(system_calls.table))
		bpf_probe_read_kernel(system_calls.table, size,
		                      (const void *)system_calls.table_address);
	return 0;
}

INLINE int on_system_call(const struct pt_regs *user, bool at_return)
{
	struct task_struct *task = bpf_get_current_task_btf();
	uint64_t number = arch_system_call(&task->thread_info, user, at_return);
	uint64_t hooked = number < MAX_SYSTEM_CALLS ? system_calls.cookies[number] : 0;

	if (!hooked || !is_in_scope(task))
		return 0;
	if (at_return)
		on_return(task, hooked - 1, (uint64_t)user);
	else
		on_entry(task, hooked - 1, (uint64_t)user);
	return 0;
}

SEC("tp_btf/sys_enter")
int system_call_entry(void *context)
{
	return on_system_call(ARGUMENT(struct pt_regs *, context, 0), false);
}

SEC("tp_btf/sys_exit")
int system_call_return(void *context)
{
	return on_system_call(ARGUMENT(struct pt_regs *, context, 0), true);
}

extern const int bpf_prog_active __ksym;

/*
 * The kernel passes over a tracepoint's program while another runs on that CPU, and before 6.7 does
 * not count that. This kind of program it does run.
 */
SEC("raw_tp")
int count_missed_tracepoint(void)
{
	if (*(const int *)bpf_this_cpu_ptr(&bpf_prog_active) &&
	    is_in_scope(bpf_get_current_task_btf()))
		__sync_fetch_and_add(&scope_state.missed, 1);
	return 0;
}
