#include "session/commands.h"

#include <sys/stat.h>

#include "base/lock.h"
#include "session/live.h"

enum {
	START_PATIENCE_US = 10 * 1000 * 1000,
	START_RETRY_US = 1000,
};

/* A session of the kernel alone has none. */
static bool has_runtime(const struct session *session)
{
	return *session->memory->bulletin->runtime_path;
}

static bool has_program(struct session *session)
{
	LOCKED(&session->planning);

	return planner_has_programs(session->planner);
}

/* Until the program has asked for its plans, no glob would match anything. */
static void await_program(void *session)
{
	for (int us = 0; us < START_PATIENCE_US && has_runtime(session) && !has_program(session);
	     us += START_RETRY_US)
		g_usleep(START_RETRY_US);
}

unsigned switches_of(const struct selection *selection)
{
	return selection->is_paused ? 0 : SWITCH_TRACING | (selection->heap ? SWITCH_HEAP : 0);
}

/* Sites change one by one, so what they tell counts only from after they came on, until before. */
static bool resync_between_switches(struct session *session, GError **error)
{
	bool has_followed = !has_runtime(session) || session_resync(session, error);

	session->kind->set_switches(session, switches_of(planner_selection(session->planner)));
	if (!has_followed)
		g_prefix_error(error, "the change is made, but not in every process: ");
	return has_followed;
}

bool session_reselect(struct session *session, const struct selection *selection,
                      void (*revise)(struct session *session), GError **error)
{
	if (selection)
		session->kind->set_switches(session,
		                            switches_of(planner_selection(session->planner)) &
		                                    switches_of(selection));
	g_mutex_lock(&session->planning);
	if (selection)
		planner_reselect(session->planner, selection);
	if (revise)
		revise(session);
	g_mutex_unlock(&session->planning);
	return resync_between_switches(session, error);
}

bool session_switch(struct session *session, bool on, GError **error)
{
	session->awaits_delay = false;
	if (!on)
		session->kind->set_switches(session, 0);
	g_mutex_lock(&session->planning);
	planner_pause(session->planner, !on);
	g_mutex_unlock(&session->planning);
	return resync_between_switches(session, error);
}

static bool switch_on(void *session, G_GNUC_UNUSED char **operands, G_GNUC_UNUSED GString *reply,
                      GError **error)
{
	return session_switch(session, true, error);
}

static bool switch_off(void *session, G_GNUC_UNUSED char **operands, G_GNUC_UNUSED GString *reply,
                       GError **error)
{
	return session_switch(session, false, error);
}

static void end_delay(void *context)
{
	struct session *session = context;
	g_autoptr(GError) error = NULL;

	if (session->awaits_delay && !session_switch(session, true, &error))
		session_note(session, "--delay: %s", error->message);
}

static bool print_status(void *context, G_GNUC_UNUSED char **operands, GString *reply,
                         G_GNUC_UNUSED GError **error)
{
	struct session *session = context;

	g_string_append_printf(reply, "tracing: %s\n",
	                       planner_selection(session->planner)->is_paused ? "off" : "on");
	return true;
}

static const struct control_command commands[] = {
	{ "status", "", "Show what is being traced", 0, 0, print_status },
	{ 0 },
};

const struct control_command switch_commands[] = {
	{ "on", "", "Switch tracing on", 0, 0, switch_on },
	{ "off", "", "Switch it off, and put the program's own code back", 0, 0, switch_off },
	{ 0 },
};

struct control *session_open_control(struct session *session, pid_t owner, pid_t target,
                                     GError **error)
{
	uint64_t delay_ns = planner_selection(session->planner)->delay_ns;
	struct stat memory = { 0 };

	fstat(session->memory->files[0], &memory);

	struct control *control =
		control_open((struct control_scope){ owner, target, memory.st_ino }, error);
	if (!control)
		return NULL;
	control_offer(control, commands, session);
	control_offer(control, function_lists, session);
	control_offer(control, session->kind->commands, session);
	if (session->kind->offer)
		session->kind->offer(session, control);
	control_prepare(control, await_program, session);
	session->awaits_delay = delay_ns;
	if (delay_ns)
		control_schedule(control, delay_ns, end_delay, session);
	return control;
}
