#include "session/requests.h"

#include <limits.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "base/lock.h"
#include "binary/program.h"
#include "events/description.h"
#include "session/loaded.h"
#include "session/taps.h"
#include "session/tasks.h"

/* A lane's replies take turns in the same part of the bulletin. */
struct reply_room {
	uint64_t offset, size;
};

static uint64_t post_plan(struct requests *requests, const struct module_plan *plan)
{
	struct session *session = requests->session;
	uint64_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(requests->posted_plans, plan));

	if (offset)
		return offset;
	offset = memory_reserve_post(session->memory, plan->plan->size);
	if (!offset) {
		session_note(session, "no memory was left for plans, so later modules are not "
		                      "traced; select fewer functions with -f");
		return 0;
	}
	memcpy(memory_post(session->memory, offset), plan->plan, plan->plan->size);
	g_hash_table_insert(requests->posted_plans, (void *)plan, GSIZE_TO_POINTER(offset));
	patching_add(&requests->patching, plan);
	if (session->kind->add_plan)
		session->kind->add_plan(session, plan);
	if (plan->note)
		session_note(session, "%s", plan->note);
	return offset;
}

static struct plan_answer answer_module(struct requests *requests,
                                        const struct module *const *modules, size_t count,
                                        size_t index)
{
	struct session *session = requests->session;
	g_autoptr(GError) error = NULL;
	const struct module_plan *plan =
		planner_plan(session->planner, modules, count, index, &error);
	uint64_t offset = plan ? post_plan(requests, plan) : 0;

	if (!plan)
		session_note(session, "%s is not traced: %s", modules[index]->path, error->message);
	if (index == 0 && session->kind->add_program)
		session->kind->add_program(session, modules[0]);
	return (struct plan_answer){ offset, offset ? plan->plan->size : 0, modules[index]->id };
}

static void answer_plans(struct requests *requests, struct task task, struct bytes body,
                         GByteArray *reply)
{
	const struct loaded_module *loaded = (const struct loaded_module *)body.at;
	size_t count = bytes_left(&body) / sizeof(*loaded);
	const struct module *const *modules;

	if (!loaded_identify(requests->loaded, task, loaded, count, &modules)) {
		if (task_runs(task))
			session_note(
				requests->session,
				"a process that forbids debugging loaded code that is not traced");
		return;
	}
	for (size_t i = 0; i < count; i++) {
		struct plan_answer answer = { 0 };

		if (modules[i] && loaded[i].is_new)
			answer = answer_module(requests, modules, count, i);
		g_byte_array_append(reply, (const uint8_t *)&answer, sizeof(answer));
	}
}

static void answer_exec(struct session *session, struct task task, struct bytes body,
                        GByteArray *reply)
{
	int folder = take_uint(&body, offsetof(struct exec_request, path));
	g_autofree char *name = g_strndup((const char *)body.at, bytes_left(&body));
	g_autofree char *root = task_path(task, 0, "/"), *path = task_path(task, folder, name);
	g_autofree char *load_first = NULL;
	g_autoptr(GError) error = NULL;

	if (session->attached) {
		session_note(session, "programs that an attached process starts are not traced; "
		                      "attach to each with -p");
		eventfd_write(session->execs, 1);
	} else if (!task_shares_network(task)) {
		session_note(
			session,
			"%s is not traced: it starts in another network namespace; start probewire "
			"inside that one",
			name);
	} else if (!program_accepts_preload(root, path, &load_first, &error)) {
		g_autoptr(GString) cause = g_string_new(error->message);

		if (*name)
			g_string_replace(cause, path, name, 0);
		session_note(session, "a child is not traced: %s", cause->str);
	} else {
		g_byte_array_append(reply, (const uint8_t *)(load_first ?: ""),
		                    strlen(load_first ?: "") + 1);
	}
}

static void answer_histogram(struct session *session, struct bytes body, GByteArray *reply)
{
	uint32_t id =
		session->kind->add_histogram ? session->kind->add_histogram(session, body) : 0;

	g_byte_array_append(reply, (const uint8_t *)&id, sizeof(id));
}

/* The number of a process that is gone cannot be translated from a nested namespace. */
static void hear_death(struct session *session, bool shares_pids, struct bytes body)
{
	pid_t pid = take_uint(&body, sizeof(uint32_t)) % PID_LIMIT;
	int signal = take_uint(&body, sizeof(uint32_t)) % NSIG;

	if (session->kind->hear_exit)
		session->kind->hear_exit(session, shares_pids ? pid : 0, W_EXITCODE(0, signal));
}

static void publish(struct requests *requests, uint32_t lane, const GByteArray *text, size_t quoted)
{
	struct memory *memory = requests->session->memory;
	struct reply *reply = &memory->bulletin->replies[lane];

	if (lane >= requests->reply_rooms->len)
		g_array_set_size(requests->reply_rooms, lane + 1);

	struct reply_room *room = &g_array_index(requests->reply_rooms, struct reply_room, lane);
	if (room->size < text->len) {
		room->offset = memory_reserve_post(memory, 2 * text->len);
		room->size = room->offset ? 2 * text->len : 0;
	}
	reply->version++;
	if (room->size)
		memcpy(memory_post(memory, room->offset), text->data, text->len);
	reply->offset = room->offset;
	reply->size = text->len - quoted;
	bell_ring(&reply->version, INT_MAX);
}

static void serve(struct requests *requests, uint32_t lane, uint32_t chunk_index)
{
	struct session *session = requests->session;
	const struct chunk *chunk = memory_chunk(session->memory, chunk_index);
	const struct request *shared =
		chunk ? (const void *)((const char *)chunk + CHUNK_START) : NULL;
	uint32_t size = shared ? *(const volatile uint32_t *)&shared->size : 0;

	if (size < sizeof(*shared) + sizeof(struct exec_request) ||
	    size > CHUNK_SIZE - CHUNK_START) {
		*session->scribbled = true;
		bell_ring(&session->memory->shared->drain_bell, 1);
		return;
	}

	g_autofree struct request *request = g_memdup2(shared, size);
	g_autoptr(GByteArray) reply = g_byte_array_new();
	struct bytes body = bytes_of(request->body, size - sizeof(*request));
	struct task task;

	LOCKED(&session->planning);
	memory_free_chunk(session->memory, chunk_index);
	g_byte_array_append(reply, (const uint8_t *)request, size);
	if (task_find(request->thread, &task)) {
		if (request->type == REQUEST_PLANS)
			answer_plans(requests, task, body, reply);
		else if (request->type == REQUEST_TAPS)
			answer_taps(session, requests->enums, body, reply);
		else if (request->type == REQUEST_HISTOGRAM)
			answer_histogram(session, body, reply);
		else if (request->type == REQUEST_DEATH)
			hear_death(session, (uint32_t)task.pid == request->thread.pid, body);
		else
			answer_exec(session, task, body, reply);
	}
	publish(requests, lane, reply, size);
}

static void serve_all(struct requests *requests)
{
	struct memory *memory = requests->session->memory;
	uint32_t count = memory->shared->lane_count;

	for (uint32_t i = 0; i < MIN(count, MAX_LANES) && !*requests->session->scribbled; i++) {
		struct lane *lane = &memory->shared->lanes[i];

		if (!lane->request)
			continue;
		memory->lane_in_request = i + 1;
		serve(requests, i, atomic_exchange(&lane->request, 0) - 1);
		memory->lane_in_request = 0;
	}
}

static void *run(void *data)
{
	struct requests *requests = data;
	_Atomic uint32_t *bell = &requests->session->memory->shared->request_bell;

	if (requests->program) {
		LOCKED(&requests->session->planning);
		loaded_expect(requests->loaded, requests->program);
	}
	for (;;) {
		uint32_t rung = *bell;

		if (requests->must_stop)
			return NULL;
		serve_all(requests);
		bell_wait(bell, rung, 0);
	}
}

void requests_start(struct requests *requests, struct session *session, const char *program)
{
	*requests = (struct requests){
		.session = session,
		.program = program,
		.posted_plans = g_hash_table_new(NULL, NULL),
		.loaded = loaded_lists_new(session),
		.enums = enums_new(),
		.reply_rooms = g_array_new(false, true, sizeof(struct reply_room)),
	};
	requests->thread = g_thread_new("plan", run, requests);
}

void requests_stop(struct requests *requests)
{
	requests->must_stop = true;
	bell_ring(&requests->session->memory->shared->request_bell, INT_MAX);
	g_thread_join(requests->thread);
	g_hash_table_unref(requests->posted_plans);
	loaded_lists_free(requests->loaded);
	g_hash_table_unref(requests->enums);
	g_array_unref(requests->reply_rooms);
}
