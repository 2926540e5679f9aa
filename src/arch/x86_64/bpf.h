/* bpf.h: what the BPF programs must know of the CPU. For kernel/bpf/types.h. */
#pragma once

struct pt_regs {
	unsigned long r12, orig_ax, ip, sp;
};

struct thread_info {
	uint32_t status;
};

struct pcpu_hot {
	int preempt_count;
};

/* Linux 6.2 to 6.14 have the second. */
extern const int __preempt_count __ksym __weak;
extern const struct pcpu_hot pcpu_hot __ksym __weak;

static __always_inline int arch_preempt_count(void)
{
	if (bpf_core_field_exists(struct pcpu_hot, preempt_count))
		return ((const struct pcpu_hot *)bpf_this_cpu_ptr(&pcpu_hot))->preempt_count;
	return *(const int *)bpf_this_cpu_ptr(&__preempt_count);
}

/* Where the return address is, or was. */
static __always_inline uint64_t arch_call_position(const struct pt_regs *registers, bool at_return)
{
	return registers->sp - (at_return ? sizeof(long) : 0);
}

/* Whether the task entered the kernel through arch_syscall(). */
static __always_inline bool arch_is_tracers_call(const struct pt_regs *user)
{
	return user->r12 == ~user->ip;
}

/* Its index in sys_call_table; beyond that table for a call of the 32-bit interface. */
static __always_inline uint64_t arch_system_call(const struct thread_info *thread,
                                                 const struct pt_regs *user, bool at_return)
{
	const uint32_t is_compat = 2;
	const uint64_t rt_sigreturn = 15; /* it wipes its own number */

	if (thread->status & is_compat)
		return UINT64_MAX;
	return at_return && user->orig_ax == UINT64_MAX ? rt_sigreturn : user->orig_ax;
}
