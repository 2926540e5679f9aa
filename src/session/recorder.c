#include "session/recorder.h"

#include <signal.h>
#include <unistd.h>

#include "base/message.h"
#include "session/requests.h"
#include "session/tasks.h"

enum {
	/* Children often end just after the program, and one in mid-exec seems untraced for a
	 * moment. */
	CHECK_MS = 150,
	CHECKS_TO_BE_SURE = 2,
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
	pid_t stopped_program;
};

static void stop_tracing(struct recorder *recorder, enum end_reason reason)
{
	struct session *session = recorder->session;

	if (!recorder->is_tracing)
		return;
	recorder->is_tracing = false;
	control_close(recorder->control);
	door_close(recorder->setup->door);
	session->kind->stop(session, reason);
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
	} else if (news.type == NEWS_EXIT || news.type == NEWS_PROGRAM_EXIT) {
		hear_exit(recorder, &news);
	} else if (news.type == NEWS_ASLEEP) {
		recorder->stopped_program = news.pid;
	} else {
		recorder->is_silent = news.type == NEWS_NEVER_RAN;
		finish(recorder, news.type == NEWS_STOP ? END_DURATION : END_FINISHED);
	}
}

static void check_survivors(struct recorder *recorder)
{
	g_auto(GStrv) survivors = tasks_mapping(getppid(), recorder->session->memory->files[0]);

	if (!*survivors) {
		if (--recorder->checks_left == 0)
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
	struct pollfd polls[2 + DOOR_POLLS] = {
		{ .fd = recorder->setup->launcher, .events = POLLIN },
		{ .fd = recorder->is_tracing ? recorder->session->done : -1, .events = POLLIN },
	};
	int ready = poll(polls, 2 + door_polls(door, polls + 2),
	                 recorder->checks_left || recorder->stopped_program ? CHECK_MS : -1);

	if (ready == 0 && recorder->stopped_program)
		check_stopped_program(recorder);
	else if (ready == 0)
		check_survivors(recorder);
	else if (polls[0].revents)
		hear_launcher(recorder);
	else if (polls[1].revents)
		stop_tracing(recorder, END_FINISHED);
	else
		door_answer(door, recorder->session->memory->files);
	recorder->is_done |= recorder->program_has_ended && !recorder->is_tracing;
}

bool recorder_run(const struct recorder_setup *setup)
{
	const struct session_kind *kind = setup->launch->kind;
	g_autoptr(GError) error = NULL;
	struct session *session = kind->open(setup->launch->options, setup->output, &error);
	struct recorder recorder = { .setup = setup, .session = session, .is_tracing = true };

	if (!session || !(recorder.control = session_open_control(session, getppid(), 0, &error))) {
		say("%s", error->message);
		return false;
	}
	send(setup->launcher, "", 1, MSG_NOSIGNAL);

	struct bulletin *bulletin = session->memory->bulletin;
	g_strlcpy(bulletin->runtime_path, setup->runtime_path, sizeof(bulletin->runtime_path));
	kind->start(session);
	requests_start(&recorder.requests, session);
	control_start(recorder.control);
	while (!recorder.is_done)
		wait_and_act(&recorder);

	bool succeeded = recorder.is_silent || kind->report(session);
	kind->close(session);
	return succeeded;
}
