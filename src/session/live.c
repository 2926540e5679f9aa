#include "session/live.h"

#include "base/error.h"
#include "plan/special.h"
#include "session/attach/link.h"
#include "session/attach/sandbox.h"
#include "session/timebase.h"

#define PATIENCE_NS UINT64_C(2000000000)

enum {
	RETRY_US = 200,
	MAX_GENERATIONS = 16, /* of children that are forked while we see to their parents */
	MAX_CHILDREN_NAMED = 8,
};

struct tour {
	struct session *session;
	bool (*visit)(struct session *session, struct link *link, GError **error);
	struct runtime_file file;
	GHashTable *visited;
	GError *failure; /* the first */
};

/* The attached process, and then those that have started since our launcher did. */
static GArray *list_candidates(const struct session *session)
{
	g_autoptr(GArray) all = tasks_in(0);
	GArray *candidates = g_array_new(true, false, sizeof(pid_t));

	if (session->attached)
		g_array_append_val(candidates, session->attached);
	for (const pid_t *pid = (const pid_t *)all->data; *pid; pid++)
		if (*pid != getpid() && *pid != session->attached &&
		    task_start_ticks((struct task){ *pid, *pid }) >= session->launcher_start)
			g_array_append_val(candidates, *pid);
	return candidates;
}

void session_set_origin(struct session *session, pid_t launcher, pid_t attached)
{
	session->attached = attached;
	session->launcher_start = task_start_ticks((struct task){ launcher, launcher });
	session->memory->bulletin->is_attached = attached != 0;
}

static bool has_memory(const struct session *session, pid_t pid)
{
	return task_maps_memory(task_living(pid), session->memory->bulletin->id);
}

GArray *session_processes(const struct session *session)
{
	GArray *processes = list_candidates(session);

	for (size_t i = processes->len; i-- > 0;)
		if (!has_memory(session, g_array_index(processes, pid_t, i)))
			g_array_remove_index(processes, i);
	return processes;
}

void session_note_older_children(struct session *session)
{
	g_autoptr(GArray) family = tasks_of_family(session->attached);
	g_autoptr(GString) pids = g_string_new(NULL);
	unsigned count = 0;

	for (guint i = 0; i < family->len; i++) {
		struct task task = g_array_index(family, struct task, i);

		/* Our launcher is one of them if the process is the user's shell. */
		if (task.tid != task.pid || task.pid == getppid() ||
		    task_status(task, "PPid") != session->attached ||
		    has_memory(session, task.pid) || !task_living(task.pid).tid)
			continue;
		if (count++ < MAX_CHILDREN_NAMED)
			g_string_append_printf(pids, " %d", task.pid);
	}
	if (count > MAX_CHILDREN_NAMED)
		g_string_append_printf(pids, " and %u more", count - MAX_CHILDREN_NAMED);
	if (count)
		session_note(session,
		             "children from before the attach are not traced; attach to each with "
		             "-p:%s",
		             pids->str);
}

/* One whose control thread has let go of the memory may have patches left, as may its children. */
static bool may_belong(const struct tour *tour, pid_t pid)
{
	pid_t parent = task_status((struct task){ pid, pid }, "PPid");

	return pid == tour->session->attached || has_memory(tour->session, pid) ||
	       GPOINTER_TO_INT(g_hash_table_lookup(tour->visited, GINT_TO_POINTER(parent)));
}

/* Returns whether it is the session's. One that ends or runs another program needs nothing more. */
static bool visit_process(struct tour *tour, pid_t pid)
{
	g_autoptr(GError) error = NULL;
	AUTO(tracee) tracee = tracee_open(pid, &error);
	struct link link;

	if (tracee && (!link_open(&link, tracee, &tour->file, NULL) ||
	               link.top.session != tour->session->memory->bulletin->id))
		return false;

	bool has_failed = tracee ? !tour->visit(tour->session, &link, &error) &&
	                                   link_refresh(&link, NULL) && task_living(pid).tid
	                         : has_memory(tour->session, pid);

	if (has_failed && !tour->failure)
		tour->failure = g_steal_pointer(&error);
	return tracee;
}

static void *run_tour(void *data)
{
	struct tour *tour = data;
	bool has_found = true;

	for (int i = 0; has_found && i < MAX_GENERATIONS; i++) {
		g_autoptr(GArray) candidates = list_candidates(tour->session);

		has_found = false;
		for (const pid_t *pid = (const pid_t *)candidates->data; *pid; pid++) {
			if (g_hash_table_contains(tour->visited, GINT_TO_POINTER(*pid)) ||
			    !may_belong(tour, *pid))
				continue;

			bool belongs = visit_process(tour, *pid);

			g_hash_table_insert(tour->visited, GINT_TO_POINTER(*pid),
			                    GINT_TO_POINTER(belongs));
			has_found |= belongs;
		}
	}
	return NULL;
}

static bool visit_all(struct tour tour, GError **error)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);

	tour.visited = visited;
	if (!runtime_file_read(&tour.file, tour.session->memory->bulletin->runtime_path, error))
		return false;
	hold_run(run_tour, &tour);
	if (tour.failure)
		g_propagate_error(error, tour.failure);
	return !tour.failure;
}

static bool resync(struct session *session, struct link *link, GError **error)
{
	struct errand errand = { .kind = ERRAND_START };
	bool may_peek;

	if (!link_control_thread(link)) {
		if (!sandbox_check(link->tracee, ERRAND_START, &may_peek, error) ||
		    !link_run_errand(link, &(struct call){ .data = &errand }, error))
			return false;
		/* The others are in no session, or have yet to ask for their first plans. */
		if (link->top.errand_report != REPORT_DONE)
			return link->top.errand_report != REPORT_NO_THREAD ||
			       fail(error, ERROR_FAILED,
			            "%s may not start another thread; raise its limit on tasks",
			            link->tracee->title);
	}
	return link_resync(link, session->memory, error);
}

bool session_resync(struct session *session, GError **error)
{
	return visit_all((struct tour){ .session = session, .visit = resync }, error);
}

/* The control thread takes out what it can while the others run. A hold is for the rest. */
static bool restore(struct session *session, struct link *link, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
	bool may_peek;

	while (link_control_thread(link) && monotonic_ns() < deadline_ns &&
	       tracee_check_running(link->tracee, link->tracee->task.tid, NULL)) {
		memory_wake_control_threads(session->memory);
		g_usleep(RETRY_US);
		if (!link_refresh(link, error))
			return false;
	}
	return (!link->top.has_patches && !link->top.is_in_session) ||
	       (sandbox_check(link->tracee, ERRAND_RESTORE, &may_peek, error) &&
	        link_restore(link, false, error));
}

bool session_restore(struct session *session, GError **error)
{
	return visit_all((struct tour){ .session = session, .visit = restore }, error);
}
