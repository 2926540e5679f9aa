/*
 * types.h: the few fields of the kernel's types that the BPF programs read. libbpf finds where the
 * running kernel keeps each, so neither their order nor what is left out matters.
 */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "kernel/bpf/layout.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#include "arch/x86_64/bpf.h"

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

/* This one is whole, as its size is needed. */
struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
};

struct path {
	struct dentry *dentry;
};

struct file {
	struct path f_path;
};

struct mm_struct {
	struct file *exe_file;
};

struct task_struct {
	struct thread_info thread_info;
	void *stack;
	struct mm_struct *mm;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	uint64_t start_time, self_exec_id;
	char comm[16];
};

struct bpf_iter__task {
	struct task_struct *task;
};

#pragma clang attribute pop

/* What a tracepoint's program returns. Anything else would hide the event from perf's users too. */
enum {
	PASS_ON = 1
};

#define INLINE static inline __attribute__((always_inline))

/* The verifier allows no arithmetic on what it knows for a pointer, and forgets that after these.
 */
INLINE uint64_t as_number(uint64_t address)
{
	__asm__("%0 = be64 %0; %0 = be64 %0" : "+r"(address));
	return address;
}

/* A tracepoint's or fentry's arguments come as an array of words. */
#define ARGUMENT(type, context, index) ((type)((const uint64_t *)(context))[index])

/* For what the command or another CPU writes meanwhile. */
#define ONCE(place) (*(volatile __typeof__(place) *)&(place))

/* The kernel keeps its tracing helpers for programs that say this. */
char programs_license[] SEC("license") = "Dual MIT/GPL";
