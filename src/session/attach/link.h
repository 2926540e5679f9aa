/* link.h: the recorder's end of protocol/orders.h, for one process that has the runtime loaded. */
#pragma once

#include "session/attach/call.h"
#include "session/memory.h"

/* Where the runtime's exports lie from its start, and how to know it in a process. */
struct runtime_file {
	uint64_t entry, desk, transfer;
	uint8_t head[1024]; /* has its build id */
};

bool runtime_file_read(struct runtime_file *file, const char *path, GError **error);

struct link {
	struct tracee *tracee;
	uint64_t entry, desk;
	struct desk_top top; /* as it was last read */
	int cancel;          /* or -1: waiting for the process ends when this is readable */
	uint64_t opened_ns;
};

/* Fails if the process has no runtime, or another than ours. */
bool link_open(struct link *link, struct tracee *tracee, const struct runtime_file *file,
               GError **error);

/* False once the process has ended, or runs another program. */
bool link_refresh(struct link *link, GError **error);

/* In our PID namespace, or 0 if the process has none. */
pid_t link_control_thread(const struct link *link);

/* Has some thread run the errand that is the data of `call`. Its report is then in `top`. */
bool link_run_errand(struct link *link, struct call *call, GError **error);

/* Has the control thread carry out the session's plans. */
bool link_resync(struct link *link, struct memory *memory, GError **error);

/*
 * Puts back all the code of a session that is over. If it `settles`, it also waits a little for
 * threads to leave the runtime, and `top.is_calm` says whether they did.
 */
bool link_restore(struct link *link, bool settles, GError **error);
