#include "session/control/client.h"

#include <poll.h>
#include <time.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"
#include "session/mappings.h"

#define EXEC_NS SECOND_NS
#define START_NS (10 * SECOND_NS)

enum {
	RETRY_US = 10 * 1000,
	CONNECT_S = 2,
};

static bool limit_sending(int channel, time_t seconds)
{
	struct timeval limit = { .tv_sec = seconds };

	return setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) == 0;
}

static int connect_to(const struct control_address *address)
{
	AUTO_FD int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un name;

	/* Anyone may listen under such a name, and never accept. */
	if (channel < 0 || !limit_sending(channel, CONNECT_S) ||
	    connect(channel, (struct sockaddr *)&name, control_address_format(address, &name)) ||
	    !limit_sending(channel, 0))
		return -1;
	return g_steal_fd(&channel);
}

/* Anyone can give a socket any name, but the kernel says who listens. */
static bool is_genuine(const struct control_address *address, pid_t pid)
{
	AUTO_FD int channel = connect_to(address);
	struct ucred listener = channel_peer(channel);

	return channel >= 0 && (listener.uid == 0 || listener.uid == geteuid() ||
	                        listener.uid == task_user((struct task){ pid, pid }));
}

/* From the closest: where probewire traces probewire, the inner one is meant. */
enum tie {
	TIE_NAMED,
	TIE_MAPPED,
	TIE_DESCENDED, /* a process may hide its mappings, and the kernel's probes need none */
	TIE_COUNT
};

static bool is_tied(const struct control_scope *scope, pid_t pid, enum tie tie)
{
	if (tie == TIE_NAMED)
		return pid == scope->owner || pid == scope->target;
	if (tie == TIE_MAPPED)
		return scope->memory && task_maps_memory((struct task){ pid, pid }, scope->memory);
	return task_descends_from(pid, scope->owner);
}

static bool look_for(pid_t pid, struct control_address *address)
{
	g_autoptr(GArray) addresses = control_addresses();

	for (enum tie tie = 0; tie < TIE_COUNT; tie++) {
		for (guint i = 0; i < addresses->len; i++) {
			*address = g_array_index(addresses, struct control_address, i);
			if (is_tied(&address->scope, pid, tie) && is_genuine(address, pid))
				return true;
		}
	}
	return false;
}

/* After `probewire record ... &`, $! may be any way along towards its session. */
static bool may_be_starting(struct task task)
{
	g_autofree char *name = task_name(task),
			*own_name = task_name((struct task){ getpid(), getpid() });
	uint64_t start_ns = task_start_ticks(task) * (SECOND_NS / sysconf(_SC_CLK_TCK));
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);

	uint64_t age_ns = now.tv_sec * SECOND_NS + now.tv_nsec - start_ns;
	return task_runs(task) && age_ns < (g_strcmp0(name, own_name) == 0 ? START_NS : EXEC_NS);
}

bool control_find(pid_t pid, struct control_address *address, GError **error)
{
	struct task task = { pid, pid };

	for (bool may_come = true; may_come; g_usleep(may_come * RETRY_US)) {
		may_come = may_be_starting(task);
		if (look_for(pid, address))
			return true;
	}
	if (!task_exists(task))
		return refuse(error, ESRCH, "there is no process %d", pid);
	return refuse(error, ESRCH,
	              "process %d is not being traced; start with 'probewire record -p %d' or "
	              "'probewire hist -p %d'",
	              pid, pid, pid);
}

static bool exchange(int channel, const char *const *words, int cancel, int32_t *verdict)
{
	struct pollfd polls[] = { { channel, POLLIN, 0 }, { cancel, POLLIN, 0 } };
	g_autoptr(GString) request = g_string_new(NULL);

	for (; *words; words++)
		g_string_append_len(request, *words, strlen(*words) + 1);
	return channel_send(channel, request->str, request->len) &&
	       shutdown(channel, SHUT_WR) == 0 &&
	       TEMP_FAILURE_RETRY(poll(polls, G_N_ELEMENTS(polls), -1)) > 0 && polls[0].revents &&
	       recv(channel, verdict, sizeof(*verdict), MSG_WAITALL) == sizeof(*verdict);
}

static bool refuse_ended(GError **error)
{
	return refuse(error, ESRCH, "the tracing has ended");
}

/* Returns the connection, from which the reply is to be read; or -1. */
static int command(const struct control_address *address, const char *const *words, int cancel,
                   GError **error)
{
	AUTO_FD int channel = connect_to(address);
	g_autoptr(GString) message = g_string_new(NULL);
	int32_t verdict;

	if (channel >= 0 && geteuid() != 0 && geteuid() != channel_peer(channel).uid)
		refuse(error, EACCES,
		       "only the user who started this tracing, and root, may control it");
	else if (channel < 0 || !exchange(channel, words, cancel, &verdict) ||
	         (verdict != VERDICT_DONE && !channel_receive(channel, message, SIZE_MAX)))
		refuse_ended(error);
	else if (verdict == VERDICT_USAGE)
		fail(error, ERROR_USAGE, "%s", message->str);
	else if (verdict != VERDICT_DONE)
		refuse(error, verdict, "%s", message->str);
	else
		return g_steal_fd(&channel);
	return -1;
}

GString *control_ask(const struct control_address *address, const char *const *words, int cancel,
                     GError **error)
{
	AUTO_FD int channel = command(address, words, cancel, error);
	g_autoptr(GString) reply = g_string_new(NULL);

	if (channel < 0 || !(channel_receive(channel, reply, SIZE_MAX) || refuse_ended(error)))
		return NULL;
	return g_steal_pointer(&reply);
}

int control_watch(const struct control_address *address, GError **error)
{
	return command(address, (const char *[]){ WATCH_COMMAND, NULL }, -1, error);
}
