/* Tracepoints for `hist` to pair, and histograms of its own. usage: annotated SCENE */
// flags: -pthread
#include "stopwatch.h"
#include <inttypes.h>
#include <probewire/probewire.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>

PWIRE_TRACEPOINT(rpc, ask, (int, id), (const char *, path), (long, size));
PWIRE_TRACEPOINT(rpc, reply, (double, load), (const char *, path), (int, id), (unsigned, status));

enum {
	THREADS = 4,
	VALUES = 500000,
	IN_FLIGHT = 20000,
};

static struct pwire_hist *sizes;
static atomic_long interruptions;

static void *reply_to_first(void *unused)
{
	char path[] = "/slow";

	pwire_trace(rpc, reply, 0.5, path, 1, 200);
	return unused;
}

/* The slow request spans the quick one, and ends on another thread. A third gets no reply. */
static void requests(void)
{
	pthread_t thread;

	pwire_trace(rpc, ask, 1, "/slow", 1000);
	nap_ms(30);
	TIMED("quick", pwire_trace(rpc, ask, 2, "/quick", 3000);
	      pwire_trace(rpc, reply, 0.5, "/quick", 2, 404));
	pwire_trace(rpc, ask, 3, "/lost", -1);
	pthread_create(&thread, NULL, reply_to_first, NULL);
	pthread_join(thread, NULL);
	pwire_trace(rpc, reply, 0.5, "/unasked", 4, 500);
}

static void backlog(void)
{
	for (int id = 0; id < IN_FLIGHT; id++)
		pwire_trace(rpc, ask, id, "", 0);
	for (int id = 0; id < IN_FLIGHT; id++)
		pwire_trace(rpc, reply, 0.5, "", id, 200);
}

static void print_slots(const char *label)
{
	static struct pwire_hist_slot slots[PWIRE_HIST_MAX_SLOTS];
	size_t count = pwire_hist_read(sizes, slots, PWIRE_HIST_MAX_SLOTS);

	printf("%s", label);
	for (size_t i = 0; i < count; i++)
		printf(" %" PRIu64 "-%" PRIu64 ":%" PRIu64 "x%" PRIu64, slots[i].lowest,
		       slots[i].highest, slots[i].count, slots[i].average);
	printf("\n");
}

static void controls(void)
{
	CHECK(!pwire_hist_new("fine", 6, PWIRE_UNIT_NS) && strstr(pwire_error(), "0 to 5 bits"));
	pwire_hist_record(NULL, 1);
	pwire_hist_record(sizes, 0);
	pwire_hist_record(sizes, 100);
	pwire_hist_stop(sizes);
	pwire_hist_record(sizes, 50);
	pwire_hist_start(sizes);
	pwire_hist_record(sizes, 110);
	print_slots("first");
	CHECK(pwire_hist_read(sizes, NULL, 0) == 2);
	pwire_hist_reset(sizes);
	for (uint64_t i = 0; i < 5; i++)
		pwire_hist_record(sizes, UINT64_MAX - i);
	print_slots("second");
}

static void interrupt(int signal)
{
	(void)signal;
	pwire_hist_record(sizes, 1001); // NOLINT(bugprone-signal-handler): it is safe there
	interruptions++;
}

static void *record_many(void *unused)
{
	for (int i = 0; i < VALUES; i++)
		pwire_hist_record(sizes, 1000 + i % 2 * 2);
	return unused;
}

static void storm(void)
{
	pthread_t threads[THREADS];

	signal(SIGALRM, interrupt);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, record_many, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	signal(SIGALRM, SIG_IGN);
	printf("%ld", interruptions + (long)THREADS * VALUES);
	print_slots("");
}

int main(int count, char **words)
{
	CHECK(count == 2);
	if (strcmp(words[1], "requests") == 0) {
		requests();
	} else if (strcmp(words[1], "backlog") == 0) {
		backlog();
	} else {
		sizes = pwire_hist_new("sizes", 2, PWIRE_UNIT_NONE);
		(strcmp(words[1], "storm") == 0 ? storm : controls)();
		pwire_hist_delete(sizes);
	}
}
