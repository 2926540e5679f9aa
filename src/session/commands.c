/* commands.c: the commands of every session that has a runtime in its processes. */
#include <sys/stat.h>

#include "session/session.h"

static bool print_status(void *context, char **operands, GString *reply, GError **error)
{
	(void)context, (void)operands, (void)error;
	g_string_append(reply, "tracing: on\n");
	return true;
}

static const struct control_command commands[] = {
	{ "status", "", "Show what is being traced", 0, 0, print_status },
	{ 0 },
};

struct control *session_open_control(struct session *session, pid_t owner, pid_t target,
                                     GError **error)
{
	struct stat memory = { 0 };

	fstat(session->memory->files[0], &memory);

	struct control *control =
		control_open((struct control_scope){ owner, target, memory.st_ino }, error);
	if (control) {
		control_offer(control, commands, session);
		control_offer(control, session->kind->commands, session);
		if (session->kind->offer)
			session->kind->offer(session, control);
	}
	return control;
}
