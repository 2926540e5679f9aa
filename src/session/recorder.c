#include "session/recorder.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/message.h"
#include "plan/replanning.h"
#include "session/attach/join.h"
#include "session/attach/watch.h"
#include "session/live.h"
#include "session/mappings.h"
#include "session/requests.h"

enum {
	/* Children often end just after the program, and one in mid-exec seems untraced for a
	 * moment. */
	CHECK_MS = 150,
	CHECKS_TO_BE_SURE = 2,
	CHECKS_AFTER_EXEC = 20,
	/* A signal to the whole group takes a moment to end the program too. */
	KILL_GRACE_US = 50 * 1000,
};

struct recorder {
	const struct recorder_setup *setup;
	struct session *session;
	struct requests requests;
	struct control *control;
	bool is_tracing, program_has_ended, survivors_were_named, is_done, is_silent;
	int checks_left;
	bool has_none_left;
	pid_t stopped_program;
	struct watch watch; /* when attached */
};

/* A launched program is no worse off if this fails: its probes record nothing. */
static void restore_code(struct recorder *recorder)
{
	g_autoptr(GError) error = NULL;

	if (!recorder->has_none_left && !session_restore(recorder->session, &error) &&
	    recorder->session->attached)
		session_note(recorder->session,
		             "some probes stay in, switched off, until the next attach: %s",
		             error->message);
}

static void stop_tracing(struct recorder *recorder, enum end_reason reason)
{
	struct session *session = recorder->session;

	if (!recorder->is_tracing)
		return;
	recorder->is_tracing = false;
	control_close(recorder->control);
	door_close(recorder->setup->door);
	session->kind->stop(session, reason);
	restore_code(recorder);
	requests_stop(&recorder->requests);
	session->kind->finish(session, recorder->requests.patching);
}

static void finish(struct recorder *recorder, enum end_reason reason)
{
	stop_tracing(recorder, reason);
	recorder->is_done = true;
}

static void hear_exit(struct recorder *recorder, const struct news *news)
{
	struct session *session = recorder->session;

	recorder->program_has_ended |= news->type == NEWS_PROGRAM_EXIT;
	recorder->stopped_program = 0;
	recorder->checks_left = recorder->program_has_ended ? CHECKS_TO_BE_SURE : 0;
	if (recorder->is_tracing && session->kind->hear_exit)
		session->kind->hear_exit(session, news->pid, news->status);
}

static void hear_launcher(struct recorder *recorder)
{
	struct news news;

	if (read(recorder->setup->launcher, &news, sizeof(news)) != sizeof(news)) {
		g_usleep(KILL_GRACE_US);
		finish(recorder, END_KILLED);
	} else if (recorder->session->attached) {
		if (news.type == NEWS_STOP)
			finish(recorder, END_DURATION);
	} else if (news.type == NEWS_EXIT || news.type == NEWS_PROGRAM_EXIT) {
		hear_exit(recorder, &news);
	} else if (news.type == NEWS_ASLEEP) {
		recorder->stopped_program = news.pid;
	} else {
		recorder->is_silent = news.type == NEWS_NEVER_RAN;
		recorder->has_none_left = news.type != NEWS_STOP;
		finish(recorder, news.type == NEWS_STOP ? END_DURATION : END_FINISHED);
	}
}

static void check_survivors(struct recorder *recorder)
{
	g_auto(GStrv) survivors = tasks_mapping(getppid(), recorder->session->memory->files[0]);

	if (!*survivors) {
		recorder->has_none_left = --recorder->checks_left == 0;
		if (recorder->has_none_left)
			finish(recorder, END_FINISHED);
		return;
	}
	recorder->checks_left = 0;
	if (!recorder->survivors_were_named) {
		g_autofree char *names = g_strjoinv(", ", survivors);

		say("the program has ended, but tracing goes on in %s; Ctrl-C stops the tracing",
		    names);
		recorder->survivors_were_named = true;
	}
}

static void check_attached(struct recorder *recorder)
{
	pid_t before = recorder->watch.pid;

	recorder->has_none_left = !watch_update(&recorder->watch, recorder->session);
	recorder->checks_left = recorder->watch.fd < 0 ? 1 : MAX(recorder->checks_left - 1, 0);
	if (recorder->has_none_left)
		finish(recorder, END_FINISHED);
	else if (before == recorder->session->attached && recorder->watch.pid != before &&
	         !recorder->setup->launch->takes_terminal)
		say("the process has ended, but tracing goes on in its children; Ctrl-C detaches");
}

static void hear_exec(struct recorder *recorder)
{
	eventfd_read(recorder->session->execs, &(eventfd_t){ 0 });
	recorder->checks_left = CHECKS_AFTER_EXEC;
}

/* Nothing tells a stopped process that its child goes on, so we look. */
static void check_stopped_program(struct recorder *recorder)
{
	pid_t program = recorder->stopped_program;

	if (task_is_stopped((struct task){ program, program }))
		return;
	recorder->stopped_program = 0;
	sigqueue(getppid(), SIGCONT, (union sigval){ 0 });
}

static void wait_and_act(struct recorder *recorder)
{
	struct door *door = recorder->setup->door;
	struct pollfd polls[4 + DOOR_POLLS] = {
		{ .fd = recorder->setup->launcher, .events = POLLIN },
		{ .fd = recorder->is_tracing ? recorder->session->done : -1, .events = POLLIN },
		{ .fd = recorder->watch.fd, .events = POLLIN },
		{ .fd = recorder->session->execs, .events = POLLIN },
	};
	int ready = poll(polls, 4 + door_polls(door, polls + 4),
	                 recorder->checks_left || recorder->stopped_program ? CHECK_MS : -1);

	if (ready == 0 && recorder->stopped_program)
		check_stopped_program(recorder);
	else if (recorder->session->attached && (ready == 0 || polls[2].revents))
		check_attached(recorder);
	else if (ready == 0)
		check_survivors(recorder);
	else if (polls[0].revents)
		hear_launcher(recorder);
	else if (polls[1].revents)
		stop_tracing(recorder, END_FINISHED);
	else if (polls[3].revents)
		hear_exec(recorder);
	else
		door_answer(door, recorder->session->memory->files);
	recorder->is_done |= (recorder->program_has_ended || recorder->session->attached) &&
	                     !recorder->is_tracing;
}

static void doubt_filter(struct session *session)
{
	LOCKED(&session->planning);
	const struct selection *selection = planner_selection(session->planner);
	g_autofree char *miss = selection->is_paused || selection->kernel
	                                ? NULL
	                                : planner_first_miss(session->planner);

	if (miss)
		say("so far, %s", miss);
}

static bool attach(struct recorder *recorder)
{
	const struct recorder_setup *setup = recorder->setup;
	struct session *session = recorder->session;
	g_autoptr(GError) error = NULL;

	session->execs = eventfd(0, EFD_CLOEXEC);
	recorder->watch = watch_new(session->attached);
	if (!join_session(session, setup->door, setup->launcher, &error)) {
		finish(recorder, END_FINISHED);
		say("%s", error->message);
		return false;
	}
	door_close(setup->door);
	if (session->kind->hear_attached)
		session->kind->hear_attached(session);

	g_autofree char *name = task_name((struct task){ session->attached, session->attached });

	session_note_older_children(session);
	if (!setup->launch->takes_terminal) {
		say("attached to %s (%d); Ctrl-C detaches", name ?: "?", session->attached);
		/* The user would otherwise wait for calls that cannot come. */
		session_say_notes(session);
		doubt_filter(session);
	}
	return true;
}

enum outcome recorder_run(const struct recorder_setup *setup)
{
	const struct session_kind *kind = setup->launch->kind;
	pid_t target = setup->launch->pid;
	g_autoptr(GError) error = NULL;
	struct session *session = kind->open(setup->launch->options, setup->output, &error);
	struct recorder recorder = {
		.setup = setup, .session = session, .is_tracing = true, .watch.fd = -1
	};

	if (!session ||
	    !(recorder.control = session_open_control(session, getppid(), target, &error))) {
		say("%s", error->message);
		return target ? OUTCOME_NOT_ATTACHED : OUTCOME_FAILURE;
	}
	session->execs = -1;
	session_set_origin(session, getppid(), target);
	send(setup->launcher, "", 1, MSG_NOSIGNAL);

	struct bulletin *bulletin = session->memory->bulletin;
	g_strlcpy(bulletin->runtime_path, setup->runtime_path, sizeof(bulletin->runtime_path));
	kind->start(session);
	requests_start(&recorder.requests, session, setup->program);

	enum outcome outcome =
		!target || attach(&recorder) ? OUTCOME_SUCCESS : OUTCOME_NOT_ATTACHED;

	if (recorder.is_tracing)
		control_start(recorder.control);
	while (!recorder.is_done)
		wait_and_act(&recorder);
	if (outcome == OUTCOME_SUCCESS && !recorder.is_silent && !kind->report(session))
		outcome = OUTCOME_FAILURE;
	kind->close(session);
	return outcome;
}
