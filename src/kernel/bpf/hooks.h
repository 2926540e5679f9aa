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
