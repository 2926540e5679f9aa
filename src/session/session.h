/*
 * session.h: what becomes of the probes' measurements. One kind of session writes them to a trace,
 * another aggregates them. The launcher, the recorder's loop and the request thread serve both.
 */
#pragma once

#include "base/bytes.h"
#include "plan/planner.h"
#include "session/control/server.h"
#include "session/memory.h"
#include "trace/format.h"

struct patching {
	uint64_t found, traced, skipped;
};

static inline void patching_add(struct patching *patching, const struct module_plan *plan)
{
	patching->found += plan->found;
	patching->traced += plan->traced;
	patching->skipped += plan->skipped;
}

/* Each kind embeds this, and owns what it points to. */
struct session {
	const struct session_kind *kind;
	struct memory *memory;
	struct planner *planner;
	atomic_bool *scribbled; /* the shared memory held nonsense */
	int done;               /* readable once the session has stopped by itself; or -1 */

	pid_t attached;          /* the process that -p names, or 0 */
	uint64_t launcher_start; /* see live.c */
	int execs; /* if attached, an eventfd: some process is about to run another program */

	/* Whoever holds this is the planning thread: the request thread, or a command. */
	GMutex planning;
	bool awaits_delay, shows_no_graph; /* the commands' own */

	struct {
		GMutex lock;
		GPtrArray *texts; /* NULL before the first */
		guint said;
	} notes;
};

/* Those that say so may be NULL. */
struct session_kind {
	bool writes_text;
	/* May be NULL. Their context is the session; they run between start() and stop(). */
	const struct control_command *commands;
	/* May be NULL. For commands with another context. */
	void (*offer)(struct session *session, struct control *control);

	/* Takes `output` over. The program starts as soon as this returns. */
	struct session *(*open)(const void *options, int output, GError **error);
	void (*start)(struct session *session);

	/* From any thread: a sentence for the user, which has not come before. */
	void (*note)(struct session *session, const char *text);

	/* From the request thread, before any process has the answer. Each may be NULL. */
	void (*add_program)(struct session *session, const struct module *program);
	void (*add_plan)(struct session *session, const struct module_plan *plan);
	bool (*add_event)(struct session *session, uint32_t id); /* false keeps it off */
	uint32_t (*add_histogram)(struct session *session, struct bytes request);

	/* From a command: the bits of enum switch_bit that are on from now. They may be the same.
	 */
	void (*set_switches)(struct session *session, unsigned switches);
	/* For the commands on events: returns once all that has happened has been dealt with. */
	void (*flush)(struct session *session);

	/* May be NULL. From any thread. */
	void (*hear_attached)(struct session *session); /* the process's sites are all in */
	void (*hear_exit)(struct session *session, pid_t pid, int status);

	/* In this order. The request thread runs until the first has returned. */
	void (*stop)(struct session *session, enum end_reason reason);
	void (*finish)(struct session *session, struct patching patching);
	bool (*report)(struct session *session); /* false after a failure, which it has told of */
	void (*close)(struct session *session);
};

/* With the commands of every session and of this kind. `target` as in struct control_scope. */
struct control *session_open_control(struct session *session, pid_t owner, pid_t target,
                                     GError **error);

/* From any thread. Keeps each sentence once, until session_say_notes() prints it. */
void session_note(struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
void session_say_notes(struct session *session);

/* For close(): frees what the functions here have put into `session`. */
void session_clear(struct session *session);

/* Notes what went wrong in traced processes, and what the selection missed. For finish(). */
void session_note_outcome(struct session *session);

uint64_t session_mishaps(const struct session *session, enum mishap mishap);
