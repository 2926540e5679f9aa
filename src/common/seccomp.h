/* seccomp.h: the system calls that the runtime makes, and whether a filter lets one pass. */
#pragma once

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "arch/arch.h"

/* With the arguments that filters tend to look at. */
static const struct seccomp_data runtime_calls[] = {
	{ .nr = SYS_rt_sigprocmask, .args = { SIG_SETMASK } },
	{ .nr = SYS_futex, .args = { 1, FUTEX_WAIT } },
	{ .nr = SYS_futex, .args = { 1, FUTEX_WAKE } },
	{ .nr = SYS_mmap, .args = { 0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS } },
	{ .nr = SYS_mprotect, .args = { 1, 1, PROT_READ | PROT_EXEC } },
	{ .nr = SYS_mprotect, .args = { 1, 1, PROT_READ | PROT_WRITE | PROT_EXEC } },
	{ .nr = SYS_mremap, .args = { 1, 1, 1, MREMAP_MAYMOVE | MREMAP_FIXED } },
	{ .nr = SYS_munmap },
	{ .nr = SYS_madvise, .args = { 1, 1, MADV_POPULATE_READ } },
	{ .nr = SYS_madvise, .args = { 1, 1, MADV_POPULATE_WRITE } },
	{ .nr = SYS_getpid },
	{ .nr = SYS_getppid },
	{ .nr = SYS_gettid },
	{ .nr = SYS_getuid },
	{ .nr = SYS_geteuid },
	{ .nr = SYS_getgid },
	{ .nr = SYS_getegid },
	{ .nr = SYS_tgkill },
	{ .nr = SYS_newfstatat },
	{ .nr = SYS_faccessat },
	{ .nr = SYS_socket, .args = { AF_UNIX } },
	{ .nr = SYS_connect },
	{ .nr = SYS_sendto },
	{ .nr = SYS_recvmsg },
	{ .nr = SYS_prctl, .args = { PR_GET_NAME } },
};

static inline bool filter_step_holds(const struct sock_filter *step, uint32_t value)
{
	switch (BPF_OP(step->code)) {
	case BPF_JEQ:
		return value == step->k;
	case BPF_JGT:
		return value > step->k;
	case BPF_JGE:
		return value >= step->k;
	default:
		return value & step->k;
	}
}

/* Knows the instructions that filters are built from. Any other counts as a refusal. */
static inline bool filter_allows(const struct sock_fprog *filter, struct seccomp_data call)
{
	uint32_t value = 0;

	call.arch = ARCH_AUDIT_NUMBER;
	for (size_t at = 0; at < filter->len; at++) {
		const struct sock_filter *step = &filter->filter[at];

		if (step->code == (BPF_LD | BPF_W | BPF_ABS) &&
		    step->k <= sizeof(call) - sizeof(value))
			memcpy(&value, (const char *)&call + step->k, sizeof(value));
		else if (step->code == (BPF_ALU | BPF_AND))
			value &= step->k;
		else if (step->code == (BPF_JMP | BPF_JA))
			at += step->k;
		else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
			at += filter_step_holds(step, value) ? step->jt : step->jf;
		else
			return step->code == BPF_RET &&
			       (step->k == SECCOMP_RET_ALLOW || step->k == SECCOMP_RET_LOG);
	}
	return false;
}
