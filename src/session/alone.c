#include "session/alone.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "session/destination.h"

static int interrupted;

static void interrupt(G_GNUC_UNUSED int signal)
{
	int saved = errno;

	eventfd_write(interrupted, 1);
	errno = saved;
}

/* Only now: while the session opens, which can take long, these signals end us as usual. */
static void catch_signals(void)
{
	const int stoppers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART };

	interrupted = eventfd(0, EFD_CLOEXEC);
	for (size_t i = 0; i < G_N_ELEMENTS(stoppers); i++)
		if (stoppers[i] != SIGHUP || signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as by nohup */
			sigaction(stoppers[i], &action, NULL);
}

static bool run(const struct launch *launch, struct session *session, struct control *control)
{
	const struct session_kind *kind = launch->kind;

	catch_signals();
	kind->start(session);
	control_start(control);
	if (!launch->takes_terminal)
		say("tracing the kernel; Ctrl-C stops it");

	AUTO_FD int process = launch->pid ? pidfd_open(launch->pid, 0) : -1;
	struct pollfd polls[] = { { interrupted, POLLIN, 0 },
		                  { session->done, POLLIN, 0 },
		                  { process, POLLIN, 0 } };

	if (!launch->pid || process >= 0 || errno != ESRCH)
		TEMP_FAILURE_RETRY(poll(polls, G_N_ELEMENTS(polls), -1));
	control_close(control);
	kind->stop(session, polls[0].revents ? END_DURATION : END_FINISHED);
	kind->finish(session, (struct patching){ 0 });

	bool succeeded = kind->report(session);

	kind->close(session);
	return succeeded;
}

bool run_alone(const struct launch *launch, GError **error)
{
	__attribute__((cleanup(destination_clear))) struct destination file = { .fd = -1 };
	struct session *session = NULL;
	struct control *control = NULL;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (launch_open_output(launch, &file, error))
		session = launch->kind->open(launch->options, dup(file.fd), error);
	if (session)
		control = session_open_control(session, getpid(), launch->pid, error);
	if (!control) {
		destination_undo(&file);
		return false;
	}
	fd_clear(&file.fd);
	return run(launch, session, control) || fail(error, ERROR_TOLD, "the recording failed");
}
