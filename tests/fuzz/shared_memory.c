/*
 * Plays traced threads that follow a script: they write events, sensible or not, make requests and
 * scribble on the shared memory. Whatever they do, the recorder must write a consistent trace.
 */
#include <link.h>
#include <sys/mman.h>
#include <zstd.h>

#include "analysis/census.h"
#include "base/fd.h"
#include "record/round.h"
#include "record/source.h"
#include "session/requests.h"

enum {
	THREADS = 4,
	SITES = 8,
	CHUNKS = 32,
	NO_SUCH_TID = PID_LIMIT,
};

struct player {
	struct recording recording;
	struct rounds rounds;
	struct chunk *chunks[THREADS];
	uint64_t positions[THREADS];
	uint32_t chunks_taken;
	uint64_t time;
};

/* Any small library will do, to have functions for the sites to name. */
static struct planner *shared_planner(void)
{
	static struct planner *planner;
	static const struct selection all;
	Dl_info library;

	if (planner)
		return planner;
	planner = planner_new(&all);
	g_assert_true(dladdr(ZSTD_versionString(), &library));

	const struct module *module = planner_module(planner, library.dli_fname, "library", NULL);
	g_assert_nonnull(planner_plan(planner, &module, 1, 0, NULL));
	return planner;
}

static struct chunk *take_chunk(struct player *player)
{
	struct chunk *chunk = memory_chunk(&player->recording.memory, player->chunks_taken++);

	*chunk = (struct chunk){ CHUNK_START, CHUNK_END, 0 };
	return chunk;
}

static void set_up_threads(struct player *player, unsigned choices)
{
	struct shared *shared = player->recording.memory.shared;

	for (uint64_t site = 1; site < SITES; site++)
		shared->sites[site].key = site << SITE_LOCATION_BITS | site * 20000;
	for (uint32_t i = 0; i < THREADS; i++) {
		struct lane *lane = &shared->lanes[i];

		player->chunks[i] = take_chunk(player);
		player->positions[i] = 1 << 20;
		lane->first_chunk = i;
		lane->thread =
			(struct thread_identity){ 0, getpid(),
			                          choices >> i & 1 ? getpid() : NO_SUCH_TID };
		lane->image = i / 3;
		lane->ready = 1;
	}
	shared->lane_count = THREADS;
}

static void write_event(struct player *player, unsigned thread, struct bytes *script)
{
	static const int moves[] = { 0, 2, -2, 4, -4, 3000, -3000, 1 << 24 };
	struct chunk *chunk = player->chunks[thread];
	uint32_t used = chunk->used % (CHUNK_END - EVENT_SIZE) / EVENT_SIZE * EVENT_SIZE;
	unsigned tag = take_uint(script, 1), choices = take_uint(script, 1);

	player->positions[thread] += moves[choices % G_N_ELEMENTS(moves)];
	player->time += choices >> 3;
	*(struct event *)((char *)chunk + used) = (struct event){
		player->time,
		event_word(tag % 5, tag / 5 % SITES, player->positions[thread]),
	};
	chunk->used = used + EVENT_SIZE;
}

/* A payload and the word before it, both straight from the script. */
static void write_data(struct player *player, unsigned thread, struct bytes *script)
{
	struct chunk *chunk = player->chunks[thread];
	uint32_t used = chunk->used % (CHUNK_END / 2) / EVENT_SIZE * EVENT_SIZE;
	struct event *event = (struct event *)((char *)chunk + used);
	unsigned type = take_uint(script, 1) % DATA_TYPES;
	uint64_t value = take_varint(script);
	struct bytes payload = take_bytes(script, take_uint(script, 1));

	*event = (struct event){ player->time, data_word(type, bytes_left(&payload), value) };
	memcpy(event + 1, payload.at, bytes_left(&payload));
	chunk->used = used + EVENT_SIZE + payload_size(event->word);
}

/* Spares the threads' identities, so that the recorder asks after no process but this one. */
static void scribble(struct player *player, unsigned thread, struct bytes *script)
{
	struct shared *shared = player->recording.memory.shared;
	struct lane *lane = &shared->lanes[thread];
	const struct {
		void *start;
		size_t size;
	} areas[] = {
		{ shared, offsetof(struct shared, chunk_bits) },
		{ lane, offsetof(struct lane, thread) },
		{ &lane->image, sizeof(*lane) - offsetof(struct lane, image) },
		{ shared->sites, SITES * sizeof(*shared->sites) },
		{ player->chunks[thread], 4 * CHUNK_START },
	};
	size_t area = take_uint(script, 1) % G_N_ELEMENTS(areas);
	size_t at = take_uint(script, 1) % areas[area].size;

	((uint8_t *)areas[area].start)[at] = take_uint(script, 1);
}

static void ignore_note(struct session *session, const char *text)
{
	(void)session, (void)text;
}

static void make_request(struct player *player, unsigned thread, struct bytes *script)
{
	struct recording *recording = &player->recording;
	struct request *request = (struct request *)((char *)take_chunk(player) + CHUNK_START);
	_Atomic uint32_t *posted = &recording->memory.shared->lanes[thread].request;
	uint32_t type = take_uint(script, 1), size = take_varint(script);
	struct bytes body = take_bytes(script, take_uint(script, 1));
	struct requests requests;

	*request = (struct request){ type, size, { 0, getpid(), getpid() } };
	memcpy(request->body, body.at, bytes_left(&body));
	*posted = player->chunks_taken;
	requests_start(&requests, recording->session, NULL);
	while (*posted && !recording->scribbled && thread < recording->memory.shared->lane_count)
		g_thread_yield();
	requests_stop(&requests);
}

static void play(struct player *player, struct bytes script)
{
	while (bytes_left(&script)) {
		unsigned choice = take_uint(&script, 1), thread = choice % THREADS,
			 action = choice / THREADS;
		bool has_chunks = player->chunks_taken < CHUNKS;

		if (action == 0) {
			scribble(player, thread, &script);
		} else if (action == 1 && has_chunks) {
			player->chunks[thread]->next = player->chunks_taken + 1;
			player->chunks[thread] = take_chunk(player);
		} else if (action == 2 && has_chunks) {
			make_request(player, thread, &script);
		} else if (action == 3) {
			rounds_run(&player->rounds, thread ? ROUND_QUICK : ROUND_SWEEP);
		} else if (action == 4) {
			write_data(player, thread, &script);
		} else {
			write_event(player, thread, &script);
		}
	}
}

static void record_script(int file, struct bytes script)
{
	unsigned filters = take_uint(&script, 1);
	struct record_options options = {
		.command = (char *[]){ "fuzz", NULL },
		.depth = filters % 4 == 1 ? 2 : 0,
		.min_time_ns = filters % 4 == 2 ? 10 : 0,
		.selection.heap = filters & 0x40,
		.buffer_size = CHUNK_SIZE,
		.skips_waits = true, /* They would be those of the shell that started us. */
	};
	g_autofree struct player *player = g_new0(struct player, 1);
	struct recording *recording = &player->recording;
	struct session session = { .kind = &(struct session_kind){ .note = ignore_note },
		                   .memory = &recording->memory,
		                   .planner = shared_planner(),
		                   .scribbled = &recording->scribbled };

	g_assert_true(recording_open(recording, &session, &options, dup(file), NULL));

	struct planner *own_planner = recording->planner;
	catalog_free(recording->catalog);
	recording->planner = shared_planner();
	recording->catalog =
		catalog_new(recording->memory.shared, recording->planner, recording->writer);
	event_sources_open(recording);
	rounds_init(&player->rounds, recording);
	player->time = recording->start_ticks;
	set_up_threads(player, filters >> 2);
	play(player, script);

	rounds_run(&player->rounds, ROUND_LAST);
	roster_finish(&player->rounds.roster, 0);
	event_sources_finish(recording);
	trace_write_end(recording->writer, END_FINISHED, monotonic_ns(), recording->lost);
	rounds_clear(&player->rounds);
	event_sources_free(recording);
	recording->planner = own_planner;
	recording_close(recording);
	session_clear(&session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FD int file = memfd_create("trace", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);

	/* No idle thread ends, lest the leak check meet GLib's state for it half freed. */
	g_thread_pool_set_max_unused_threads(-1);
	g_thread_pool_set_max_idle_time(0);
	record_script(file, bytes_of(data, size));

	AUTO(trace) trace = trace_open(path, NULL);
	g_free(take_census(trace, NULL, NULL));
	if (!trace_is_complete(trace))
		g_error("%s", (char *)trace->problems->pdata[0]);
	return 0;
}
