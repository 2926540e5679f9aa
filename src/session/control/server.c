#include "session/control/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/fd.h"
#include "session/timebase.h"

enum {
	MAX_REQUEST_SIZE = 16 << 20,
	PATIENCE_S = 5, /* with a caller that was stopped half way */
	RETRY_US = 100 * 1000,
};

struct offer {
	const struct control_command *command;
	void *context;
};

struct chore {
	control_chore *run; /* NULL once it has run */
	void *context;
};

struct control {
	int listener;
	GArray *offers;
	GThread *thread;
	int caller;       /* whose command is running */
	GArray *watchers; /* connections that stay open until the end */
	struct chore first, scheduled;
	uint64_t scheduled_ns;
};

static bool print_help(void *context, char **operands, GString *reply, GError **error)
{
	const GArray *offers = ((struct control *)context)->offers;

	(void)operands, (void)error;
	for (guint i = 0; i < offers->len; i++) {
		const struct control_command *command =
			g_array_index(offers, struct offer, i).command;
		g_autofree char *usage = g_strjoin(" ", command->name, command->operands, NULL);

		if (command->summary)
			g_string_append_printf(reply, "%-28s %s\n", usage, command->summary);
	}
	return true;
}

static bool keep_watcher(void *context, G_GNUC_UNUSED char **operands, G_GNUC_UNUSED GString *reply,
                         GError **error)
{
	struct control *control = context;
	int watcher = fcntl(control->caller, F_DUPFD_CLOEXEC, 0);

	if (watcher < 0)
		return fail_errno(error, "cannot keep the connection");
	for (guint i = control->watchers->len; i-- > 0;)
		if (poll(&(struct pollfd){ .fd = g_array_index(control->watchers, int, i) }, 1, 0))
			g_array_remove_index_fast(control->watchers, i);
	g_array_append_val(control->watchers, watcher);
	return true;
}

static const struct control_command own_commands[] = {
	{ "help", "", "List the commands of this session", 0, 0, print_help },
	{ WATCH_COMMAND, "", NULL, 0, 0, keep_watcher },
	{ 0 },
};

struct control *control_open(struct control_scope scope, GError **error)
{
	AUTO_FD int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct control_address address = { .scope = scope };
	struct sockaddr_un name;

	if (listener < 0 || getrandom(&address.salt, sizeof(address.salt), 0) < 0 ||
	    bind(listener, (struct sockaddr *)&name, control_address_format(&address, &name)) ||
	    listen(listener, SOMAXCONN)) {
		fail_errno(error, "cannot make the socket for 'probewire ctl'");
		return NULL;
	}

	struct control *control = g_new0(struct control, 1);
	control->listener = g_steal_fd(&listener);
	control->offers = g_array_new(false, false, sizeof(struct offer));
	control->watchers = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(control->watchers, (GDestroyNotify)fd_clear);
	control_offer(control, own_commands, control);
	return control;
}

void control_offer(struct control *control, const struct control_command *commands, void *context)
{
	for (; commands && commands->name; commands++)
		g_array_append_vals(control->offers, &(struct offer){ commands, context }, 1);
}

static bool run_command(const struct control *control, char **words, GString *reply, GError **error)
{
	int count = (int)g_strv_length(words) - 1;
	bool is_known = false;

	for (guint i = 0; *words && i < control->offers->len; i++) {
		const struct offer *offer = &g_array_index(control->offers, struct offer, i);
		const struct control_command *command = offer->command;

		if (g_ascii_strcasecmp(command->name, *words) != 0)
			continue;
		if (count < command->least || count > command->most)
			return fail(error, ERROR_USAGE, "'%s' takes %s", command->name,
			            *command->operands ? command->operands : "nothing more");
		if (!command->run(offer->context, words + 1, reply, error))
			return false;
		is_known = true;
	}
	return is_known ||
	       fail(error, ERROR_USAGE,
	            "this session has no command '%s'; the command 'help' lists those that it has",
	            *words ?: "");
}

static bool hear(const struct control *control, int caller, GString *reply, GError **error)
{
	g_autoptr(GString) request = g_string_new(NULL);
	g_autoptr(GPtrArray) words = g_ptr_array_new();

	if (!channel_receive(caller, request, MAX_REQUEST_SIZE))
		return fail_errno(error, "cannot read the command");
	for (char *word = request->str; word < request->str + request->len;
	     word += strlen(word) + 1)
		g_ptr_array_add(words, word);
	g_ptr_array_add(words, NULL);
	return run_command(control, (char **)words->pdata, reply, error);
}

static void do_chore(struct chore *chore)
{
	if (chore->run)
		chore->run(chore->context);
	chore->run = NULL;
}

static void answer(struct control *control, int caller)
{
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	g_autoptr(GString) reply = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	int32_t verdict = VERDICT_DONE;
	uid_t user = channel_peer(caller).uid;

	if (user != 0 && user != geteuid())
		return;
	do_chore(&control->first);
	control->caller = caller;
	setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(caller, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (!hear(control, caller, reply, &error)) {
		bool is_usage = g_error_matches(error, PROBEWIRE_ERROR, ERROR_USAGE);

		verdict = is_usage ? VERDICT_USAGE : refusal_errno(error);
		g_string_assign(reply, error->message);
	}
	if (channel_send(caller, &verdict, sizeof(verdict)))
		channel_send(caller, reply->str, reply->len);
}

void control_prepare(struct control *control, control_chore *run, void *context)
{
	control->first = (struct chore){ run, context };
}

void control_schedule(struct control *control, uint64_t delay_ns, control_chore *run, void *context)
{
	control->scheduled = (struct chore){ run, context };
	control->scheduled_ns = monotonic_ns() + MIN(delay_ns, INT64_MAX / 2);
}

/* Returns when somebody calls, if that is sooner. */
static void run_scheduled(struct control *control)
{
	uint64_t now = monotonic_ns(), left = MAX(control->scheduled_ns, now) - now;
	struct timespec timeout = { left / 1000000000, left % 1000000000 };

	if (!left ||
	    ppoll(&(struct pollfd){ control->listener, POLLIN, 0 }, 1, &timeout, NULL) == 0)
		do_chore(&control->scheduled);
}

static void *run(void *data)
{
	struct control *control = data;

	for (;;) {
		if (control->scheduled.run)
			run_scheduled(control);

		AUTO_FD int caller = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC);

		if (caller >= 0)
			answer(control, caller);
		else if (errno == EINVAL)
			return NULL; /* It was shut down. */
		else
			g_usleep(RETRY_US);
	}
}

void control_start(struct control *control)
{
	control->thread = g_thread_new("control", run, control);
}

void control_close(struct control *control)
{
	shutdown(control->listener, SHUT_RDWR);
	if (control->thread)
		g_thread_join(control->thread);
	close(control->listener);
	g_array_unref(control->watchers);
	g_array_unref(control->offers);
	g_free(control);
}
