#include "mount/mount.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "mount/operations.h"

enum {
	CLOSING_PATIENCE_MS = 10 * 1000 /* with a reader of trace_pipe that has stopped reading */
};

static int catch_signals(void)
{
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGHUP);
	sigaddset(&ending, SIGQUIT);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	return signalfd(-1, &ending, SFD_CLOEXEC);
}

/* False once it is unmounted. */
static bool take_request(struct fuse_session *fuse, struct fuse_buf *buffer)
{
	int size = fuse_session_receive_buf(fuse, buffer);

	if (size > 0)
		fuse_session_process_buf(fuse, buffer);
	return !fuse_session_exited(fuse) && (size > 0 || size == -EINTR || size == -EAGAIN);
}

/* After the session's end, readers of the pipe still get its last events. */
static void serve(struct fuse_session *fuse, struct pipe *pipe, int signals, int session)
{
	enum {
		KERNEL,
		SIGNALS,
		SESSION,
		RECORDER,
		TRACE,
		POLLS
	};
	AUTO_FD int recorder = pidfd_open(channel_peer(session).pid, 0);
	struct fuse_buf buffer = { 0 };

	/* A request that poll() has announced may be withdrawn before it is read. */
	fcntl(fuse_session_fd(fuse), F_SETFL, O_NONBLOCK);
	while (!pipe->is_closing || pipe->readers) {
		struct pollfd polls[POLLS] = {
			[KERNEL] = { fuse_session_fd(fuse), POLLIN, 0 },
			[SIGNALS] = { signals, POLLIN, 0 },
			[SESSION] = { pipe->is_closing ? -1 : session, POLLIN, 0 },
			[RECORDER] = { pipe->is_orphan ? -1 : recorder, POLLIN, 0 },
			[TRACE] = { pipe->reads.length ? follower_bell(pipe->follower) : -1, POLLIN,
			            0 },
		};
		bool is_patient = !pipe->is_closing || pipe->reads.length;

		if (poll(polls, POLLS, is_patient ? -1 : CLOSING_PATIENCE_MS) == 0 ||
		    polls[SIGNALS].revents ||
		    (polls[KERNEL].revents && !take_request(fuse, &buffer)))
			break;
		pipe->is_closing |= polls[SESSION].revents != 0;
		pipe->is_orphan |= polls[RECORDER].revents != 0;
		pipe_serve(pipe, polls[TRACE].revents || polls[SESSION].revents || pipe->is_orphan);
	}
	free(buffer.mem);
}

static bool check_folder(const char *folder, GError **error)
{
	struct stat status;

	if (stat(folder, &status) != 0)
		return fail_errno(error, "cannot mount on %s", folder);
	return S_ISDIR(status.st_mode) ||
	       fail(error, ERROR_FAILED, "%s is not a folder; make one with mkdir", folder);
}

bool mount_session(const struct control_address *address, const char *folder, GError **error)
{
	/* With auto_unmount, a helper cleans up even after SIGKILL. */
	char *words[] = { "probewire", "-o",
		          "fsname=probewire,subtype=probewire,default_permissions,auto_unmount" };
	struct fuse_args arguments = FUSE_ARGS_INIT(G_N_ELEMENTS(words), words);
	g_autofree char *place = g_canonicalize_filename(folder, NULL);
	AUTO_FD int session = check_folder(folder, error) ? control_watch(address, error) : -1;
	struct filesystem filesystem;

	if (session < 0)
		return false;

	AUTO_FD int signals = catch_signals();

	filesystem_init(&filesystem, address, signals);

	struct fuse_session *fuse = fuse_session_new(&arguments, &filesystem_operations,
	                                             sizeof(filesystem_operations), &filesystem);
	bool is_mounted = fuse && fuse_session_mount(fuse, place) == 0;

	if (is_mounted) {
		say("the files are in %s until the tracing ends; Ctrl-C unmounts them", folder);
		serve(fuse, &filesystem.pipe, signals, session);
	}
	filesystem_clear(&filesystem);
	if (is_mounted)
		fuse_session_unmount(fuse);
	if (fuse)
		fuse_session_destroy(fuse);
	fuse_opt_free_args(&arguments);
	return is_mounted || fail(error, ERROR_FAILED,
	                          "cannot mount on %s; that takes /dev/fuse, fusermount3 from the "
	                          "package fuse3, and a folder of your own",
	                          folder);
}
