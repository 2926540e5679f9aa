/*
 * plan.h: what the recorder tells the runtime to do to one loaded module.
 *
 * A plan is one position-independent, 8-aligned block: this header, then its arrays. It is made
 * once and applied by every process that loads the module. The runtime maps a stub area within
 * branch reach of the module, copies `stubs` there, applies `fixups`, and then writes `patches`.
 *
 * A "module offset" counts from plan.start; a "stub offset" from the start of the stub area.
 */
#pragma once

#include <stdint.h>

/* libc repeats most of these in each thread that it knows. The kernel refuses the last two. */
#define ALONE_FUNCTIONS(each)                                                                      \
	each(0, setuid) each(1, seteuid) each(2, setreuid) each(3, setresuid) each(4, setgid)      \
		each(5, setegid) each(6, setregid) each(7, setresgid) each(8, setgroups)           \
			each(9, unshare) each(10, setns)
#define ALONE_COUNT 11

/*
 * The stub area opens with one address for each of these, which the runtime fills in.
 *
 * A probe's stub stores its id just below the stack pointer and jumps through one of the first
 * two. It changes nothing else: no register, flag or stack pointer. On x86-64:
 *	movl $ID, -8(%rsp); jmp *entry(%rip)
 *
 * The rest are hooks: functions of libc and the loader that the runtime stands in for. A hooked
 * function jumps through its entry with all state as it arrived.
 */
enum runtime_entry {
	ENTRY_PROBE,
	ENTRY_EXPOSED_PROBE,   /* for a function that must see its real return address */
	ENTRY_ALLOCATOR,       /* see protocol/heap.h */
	ENTRY_USDT,            /* see emit_usdt() */
	ENTRY_CAPTURING_PROBE, /* see protocol/capture.h */
	ENTRY_FIRST_HOOK,
	HOOK_LOADER_EVENT = ENTRY_FIRST_HOOK, /* _dl_debug_state */
	HOOK_SIGACTION,                       /* __libc_sigaction */
	HOOK_EXECVE,
	HOOK_EXECVEAT,
	HOOK_FEXECVE,
	HOOK_VFORK,
	HOOK_CLONE,
	HOOK_POSIX_SPAWN,
	HOOK_POSIX_SPAWNP,
	HOOK_SYSCALL,
	HOOK_PRCTL,
	HOOK_LONGJMP,     /* also siglongjmp and _longjmp, its aliases */
	HOOK_LONGJMP_CHK, /* __longjmp_chk */
	HOOK_WAIT4,       /* also wait, waitpid and wait3, which call it */
	HOOK_WAITID,
	/* Those that need the process to have no thread but libc's: see ALONE_FUNCTIONS. */
	HOOK_FIRST_ALONE,
	ENTRY_COUNT = HOOK_FIRST_ALONE + ALONE_COUNT
};

enum probe_kind {
	PROBE_TIMED,      /* entry and return */
	PROBE_ENTRY_ONLY, /* its return address must stay as it is */
	PROBE_GUARD,      /* not traced: only gives the function its real return address back */
};

/* Where execution goes on: in the stub area if PLACE_IN_STUBS is set, or else in the module. */
#define PLACE_IN_STUBS (UINT32_C(1) << 31)

/* A probe's id within the plan is its index. */
struct plan_probe {
	uint32_t function; /* the planner's id for it, from 1 */
	uint32_t body;     /* a place: runs the function as if there were no probe */
	uint32_t kind;     /* enum probe_kind */
	uint32_t capture;  /* 1 + the offset of its struct capture in `captures`, or 0 */
};

struct plan_hook {
	uint32_t entry;    /* enum runtime_entry */
	uint32_t original; /* a place: runs the function as if there were no hook */
};

enum fixup_kind {
	FIXUP_TO_MODULE, /* 32 bits: add (address of the module - address of the stub area) */
	FIXUP_ADDRESS,   /* 64 bits: add the address of the module */
	FIXUP_PROBE_ID,  /* 32 bits: add the id that this process gave the plan's first probe */
};

struct plan_fixup {
	uint32_t at; /* stub offset */
	uint32_t kind;
};

enum {
	PATCH_MAX_EXPECTED = 24,
	PATCH_MAX_WRITTEN = 8,
};

/* What decides whether a patch can be written, or taken out, while threads run. */
enum patch_flag {
	PATCH_ONE_INSTRUCTION =
		1,        /* it replaces no more, so no thread can be in the middle of it */
	PATCH_SLED = 2,   /* what it replaces is as long as a jump, and need not run */
	PATCH_ISLAND = 4, /* in padding, where only the next patch leads */
	PATCH_MOVES_TRACEPOINT = 8,
};

/* Patches are in order of address, except that one with `needs_previous` follows that one. */
struct plan_patch {
	uint32_t at; /* module offset */
	uint8_t expected_size, written_size;
	/* If not 0: the 32 bits at written[link] get (address of the stub area - of the module). */
	uint8_t link;
	uint8_t needs_previous; /* leave this one out if the patch before it failed */
	uint16_t flags;         /* enum patch_flag */
	uint16_t replaced_size; /* of the instructions that no longer run where they are */
	uint8_t expected[PATCH_MAX_EXPECTED];
	uint8_t written[PATCH_MAX_WRITTEN];
};

/* For stub code that stands for no one instruction: the state is that of a function's entry. */
#define ORIGIN_NONE UINT32_MAX

/*
 * What a signal handler is shown when the signal lands in the stub area. An origin covers the
 * bytes up to the next one, so every instruction there has one; they are in order of `stub`.
 * The program's state there is as at the module offset `original`, but for `stack_shift`.
 */
struct plan_origin {
	uint32_t stub;
	uint32_t original;
	int16_t stack_shift; /* add this to the stack pointer */
	/* Set where `original` is overwritten, so that a handler resuming there is sent here. */
	uint16_t resumes_here;
};

/*
 * A return address is swapped for a thunk only if the caller has a frame table entry. These ranges
 * of module offsets, in order and apart, overrule that.
 */
enum caller_kind {
	CALLER_PLAIN,   /* ordinary code without a frame table */
	CALLER_FOREIGN, /* a runtime that looks its frames up by return address: Go, OCaml, V8 */
};

struct plan_caller {
	uint32_t start, end;
	uint32_t kind;
};

/* A loaded segment that holds patches: whole pages, and the PROT_* bits to put back. */
struct plan_segment {
	uint32_t start, end;
	uint32_t protection;
};

enum adjustment_kind {
	ADJUST_SEMAPHORE,  /* 16 bits: add one */
	ADJUST_MOVED_SITE, /* 32 bits: set to the distance from there to `stub` */
};

/* A change to the module's data, which follows the patches. */
struct plan_adjustment {
	uint32_t at; /* module offset */
	uint32_t kind;
	uint32_t stub;
	uint32_t site; /* the module offset of a moved nop */
};

struct plan_array {
	uint32_t offset; /* from the start of the plan; a multiple of 8 */
	uint32_t count;
};

enum plan_flag {
	/* nongnu libunwind, which takes the frame address for the stack pointer. */
	PLAN_HAS_LIBUNWIND = 1,

	PLAN_TRACES_HEAP = 1 << 8,       /* the next three count only with this */
	PLAN_IS_ALLOCATOR = 1 << 9,      /* a library with malloc(): what it maps is its own */
	PLAN_REPLACES_NEW = 1 << 10,     /* it has an operator new or delete that may be inlined */
	PLAN_MISSES_ALLOCATOR = 1 << 11, /* one of its allocator's entries has no hook */
};

struct plan {
	uint32_t size;
	uint32_t flags;
	uint64_t start;        /* link-time address of the first loaded page */
	uint64_t span;         /* from there to the end of the last segment */
	uint64_t eh_frame_hdr; /* module offset, or 0 */
	/* Names code across the session: a location is this plus a module offset. Never 0. */
	uint64_t first_location;
	struct plan_array stubs;    /* bytes; none if nothing jumps to a stub */
	struct plan_array captures; /* bytes */
	struct plan_array fixups, patches, segments, probes, hooks, origins, callers, adjustments;
	/* These two lie in the module, so their offsets are module offsets. See probewire/abi.h. */
	struct plan_array tracepoint_sites, tracepoint_enums;
};

#define PLAN_ITEMS(plan, type, array) ((const type *)((const char *)(plan) + (plan)->array.offset))
