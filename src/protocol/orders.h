/*
 * orders.h: how the recorder steers the runtime of a process that is running.
 *
 * It makes one of the process's threads call the runtime's entry, and then gives orders to the
 * control thread that this starts. Orders and reports lie in the process's private memory, which
 * the recorder reads and writes as a debugger does, so no other traced process can forge either.
 */
#pragma once

#include <sched.h>

#include "protocol/handshake.h"
#include "protocol/shared.h"

/* What the runtime exports. The names change with anything in this header. */
#define ENTRY_SYMBOL "pwire_enter_1"
#define TRANSFER_SYMBOL "pwire_transfer_1"
#define DESK_SYMBOL "pwire_desk_1"

/* As for any thread of libc's, which is what sandboxes allow. */
#define CONTROL_THREAD_FLAGS                                                                       \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |        \
	 CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

enum errand_kind {
	ERRAND_JOIN,  /* join a session, and start the control thread */
	ERRAND_START, /* only start it: the process is in the session already */
	/* With all other threads held: put back the code of a session that is over. */
	ERRAND_RESTORE,
};

/* The entry's argument. */
struct errand {
	uint32_t kind;
	uint32_t is_calm;  /* as the last ERRAND_RESTORE reported */
	uint32_t may_peek; /* see runtime/peek.h */
	uint64_t pid_namespace, vdso;
	/*
	 * If empty, the recorder takes the second of a pair of sockets and sends the files on it.
	 */
	char session[SESSION_SIZE];
};

/* A system call that a stop may have cut short. The thread is sent off to do the rest. */
struct transfer {
	int64_t number, result;
	uint64_t arguments[6];
};

enum order {
	ORDER_PREPARE, /* ask for all plans, and carry them out unless that needs a hold */
	ORDER_SURVEY,  /* in a hold: fill in the destinations of the places */
	ORDER_COMMIT,  /* in the same hold: carry the plans out, but for sites that are in use */
	ORDER_FINISH,  /* follows every ORDER_PREPARE */
};

enum report {
	REPORT_NONE,
	REPORT_DONE,
	REPORT_NEEDS_HOLD,
	REPORT_AGAIN, /* a thread is in the way, for now */
	REPORT_IN_SESSION,
	REPORT_GUEST, /* it runs in the memory of another process */
	REPORT_NO_RSEQ,
	REPORT_NO_FILES,
	REPORT_NO_THREAD,
	REPORT_NO_MEMORY,
};

/* Where a held thread goes on, at once or when a signal handler returns. */
struct held_place {
	uint64_t address;
	uint64_t destination; /* where it should go on instead. 0 if it cannot be moved */
};

enum {
	MAX_HELD_PLACES = 1 << 15
};

struct desk_top {
	/* The recorder writes the order, and then a new ticket. Each is one store. */
	_Atomic uint8_t order, ticket;
	_Atomic uint8_t served;        /* the ticket of the last order carried out */
	uint8_t report, errand_report; /* enum report */
	uint8_t knows_modules;         /* if not, the last order dealt with the loader alone */
	uint8_t has_patches;
	uint8_t is_calm;              /* no held thread was in the runtime or a stub */
	_Atomic uint32_t control_tid; /* 0 for none. In a forked child, its parent's */
	uint32_t place_count;
	uint8_t is_in_session;
	/* In ERRAND_RESTORE the recorder sets this at each getppid(), to show that it lives. */
	_Atomic uint8_t is_held;
	uint8_t is_aside; /* the control thread has gone, but will be back */
	uint64_t session; /* bulletin.id, of the last one */
};

struct desk {
	struct desk_top top;
	struct held_place places[MAX_HELD_PLACES]; /* in order of address */
};
