#include "session/control/client.h"

#include "base/error.h"
#include "base/fd.h"
#include "session/tasks.h"

static int connect_to(const struct control_address *address)
{
	AUTO_FD int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un name;

	if (channel < 0 ||
	    connect(channel, (struct sockaddr *)&name, control_address_format(address, &name)))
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

bool control_find(pid_t pid, struct control_address *address, GError **error)
{
	g_autoptr(GArray) addresses = control_addresses();

	if (!task_exists((struct task){ pid, pid }))
		return refuse(error, ESRCH, "there is no process %d", pid);
	for (enum tie tie = 0; tie < TIE_COUNT; tie++) {
		for (guint i = 0; i < addresses->len; i++) {
			*address = g_array_index(addresses, struct control_address, i);
			if (is_tied(&address->scope, pid, tie) && is_genuine(address, pid))
				return true;
		}
	}
	return refuse(error, ESRCH,
	              "process %d is not being traced; start with 'probewire record -p %d' or "
	              "'probewire hist -p %d'",
	              pid, pid, pid);
}

static bool exchange(int channel, const char *const *words, GString *reply, int32_t *verdict)
{
	g_autoptr(GString) request = g_string_new(NULL);

	for (; *words; words++)
		g_string_append_len(request, *words, strlen(*words) + 1);
	return channel_send(channel, request->str, request->len) &&
	       shutdown(channel, SHUT_WR) == 0 &&
	       recv(channel, verdict, sizeof(*verdict), MSG_WAITALL) == sizeof(*verdict) &&
	       channel_receive(channel, reply, SIZE_MAX);
}

GString *control_ask(const struct control_address *address, const char *const *words,
                     GError **error)
{
	AUTO_FD int channel = connect_to(address);
	g_autoptr(GString) reply = g_string_new(NULL);
	int32_t verdict;

	if (channel >= 0 && geteuid() != 0 && geteuid() != channel_peer(channel).uid)
		refuse(error, EACCES,
		       "only the user who started this tracing, and root, may control it");
	else if (channel < 0 || !exchange(channel, words, reply, &verdict))
		refuse(error, ESRCH, "the tracing has ended");
	else if (verdict == VERDICT_USAGE)
		fail(error, ERROR_USAGE, "%s", reply->str);
	else if (verdict != VERDICT_DONE)
		refuse(error, verdict, "%s", reply->str);
	else
		return g_steal_pointer(&reply);
	return NULL;
}
