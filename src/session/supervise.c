#include "session/supervise.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/fd.h"

struct supervisor {
	pid_t program; /* 0 once it has ended */
	int status;
	int recorder;
	const struct witness *witness;
};

void tell_recorder(int recorder, struct news news)
{
	send(recorder, &news, sizeof(news), MSG_NOSIGNAL);
}

static void stop_self(int signal)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

static void reap(struct supervisor *supervisor)
{
	int status;
	pid_t pid;

	/* The recorder is another thread's child, so it is not among these. */
	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WNOTHREAD)) > 0) {
		bool is_program = pid == supervisor->program;

		if (WIFSTOPPED(status)) {
			if (is_program) {
				tell_recorder(supervisor->recorder,
				              (struct news){ NEWS_ASLEEP, pid, 0 });
				stop_self(WSTOPSIG(status));
				tell_recorder(supervisor->recorder,
				              (struct news){ NEWS_ASLEEP, 0, 0 });
			}
			continue;
		}
		if (is_program) {
			supervisor->program = 0;
			supervisor->status = status;
		}
		tell_recorder(
			supervisor->recorder,
			(struct news){ is_program ? NEWS_PROGRAM_EXIT : NEWS_EXIT, pid, status });
	}
	if (pid < 0)
		tell_recorder(supervisor->recorder, (struct news){ .type = NEWS_ALL_GONE });
}

/* A stop cancels a pending SIGCONT and the other way round, in the witness too. */
static bool is_overtaken(int signal)
{
	sigset_t pending;

	sigpending(&pending);
	return (signal == SIGCONT && sigismember(&pending, SIGTSTP)) ||
	       (signal == SIGTSTP && sigismember(&pending, SIGCONT));
}

static void handle(struct supervisor *supervisor, const struct signalfd_siginfo *info)
{
	int signal = info->ssi_signo;

	if (signal == SIGCHLD) {
		reap(supervisor);
		return;
	}
	if (signal == SIGCONT && info->ssi_code == SI_QUEUE)
		return; /* From the recorder: the program runs already. */

	bool group_had_it = witness_saw(supervisor->witness, signal);
	if (supervisor->program) {
		bool program_had_it = group_had_it && getpgid(supervisor->program) == getpgrp();

		if (!program_had_it && !is_overtaken(signal) &&
		    (pid_t)info->ssi_pid != supervisor->program)
			kill(supervisor->program, signal);
	} else if (signal == SIGTSTP) {
		stop_self(signal);
	} else if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) {
		tell_recorder(supervisor->recorder, (struct news){ .type = NEWS_STOP });
	}
}

int supervise(pid_t program, int recorder, const struct witness *witness)
{
	struct supervisor supervisor = { .program = program,
		                         .recorder = recorder,
		                         .witness = witness };
	struct signalfd_siginfo info;
	sigset_t all;

	sigfillset(&all);

	AUTO_FD int signals = signalfd(-1, &all, SFD_CLOEXEC);
	struct pollfd polls[] = { { .fd = signals, .events = POLLIN }, { .fd = recorder } };
	while (supervisor.program || polls[1].fd >= 0) {
		poll(polls, 2, -1);
		if (polls[1].revents)
			polls[1].fd = -1;
		if (polls[0].revents && read(signals, &info, sizeof(info)) == sizeof(info))
			handle(&supervisor, &info);
	}
	return supervisor.status;
}
