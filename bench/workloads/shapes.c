/*
 * Programs that are large in one way each, for the group "growth".
 * usage: shapes SHAPE SIZE
 */
// flags: -pthread
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART static __attribute__((noinline))

static __thread void *volatile sink;
static pthread_barrier_t all_started;

/* Leaks a block. The store keeps the compiler from making a tail call. */
APART void leaf(void)
{
	sink = malloc(24);
}

APART void work(long calls)
{
	while (calls--) {
		leaf();
		free(sink);
	}
	leaf();
	sink = NULL;
}

APART void descend(long levels)
{
	leaf();
	if (levels)
		descend(levels - 1);
	sink = NULL;
}

static void *descend_in_thread(void *levels)
{
	descend((long)levels);
	return NULL;
}

static void depth(long levels)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * levels + (1 << 20));
	pthread_create(&thread, &attributes, descend_in_thread, (void *)levels);
	pthread_join(thread, NULL);
}

static void left(long leaves);
static void right(long leaves);

#define BRANCH(name)                                                                               \
	APART void name(long leaves)                                                               \
	{                                                                                          \
		if (leaves == 1) {                                                                 \
			leaf();                                                                    \
		} else {                                                                           \
			left(leaves / 2);                                                          \
			right(leaves - leaves / 2);                                                \
		}                                                                                  \
		sink = #name;                                                                      \
	}
BRANCH(left)
BRANCH(right)

static void *work_in_crowd(void *unused)
{
	for (int round = 0; round < 4; round++) {
		pthread_barrier_wait(&all_started);
		work(500);
	}
	return unused;
}

static void threads(long count)
{
	pthread_t crowd[count];

	pthread_barrier_init(&all_started, NULL, count);
	for (long i = 0; i < count; i++)
		pthread_create(&crowd[i], NULL, work_in_crowd, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(crowd[i], NULL);
}

static void churn(long count)
{
	while (count--)
		depth(3);
}

/* The parent's blocks grow with the children, as a forking server's do. */
static void processes(long count)
{
	while (count--) {
		for (int i = 0; i < 20; i++)
			leaf();
		if (fork() == 0) {
			work(10);
			_exit(0);
		}
		wait(NULL);
	}
}

/* Each is a copy of ./plugin.so, which stays loaded if `keeps`. */
static void load(long count, int keeps)
{
	char path[32];

	for (long i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "./plugin-%ld.so", keeps ? i : 0);

		void *plugin = dlopen(path, RTLD_NOW);

		((void (*)(void))dlsym(plugin, "call_all"))();
		if (!keeps)
			dlclose(plugin);
	}
}

static void modules(long count)
{
	load(count, 1);
}

static void reloads(long count)
{
	load(count, 0);
}

static ucontext_t scheduler, *running;

APART void yield(void)
{
	leaf();
	swapcontext(running, &scheduler);
	sink = NULL;
}

static void coroutine(void)
{
	for (;;)
		yield();
}

static void coroutines(long count)
{
	ucontext_t *all = calloc(count, sizeof(*all));

	for (running = all; running < all + count; running++) {
		getcontext(running);
		running->uc_stack = (stack_t){ .ss_sp = malloc(16384), .ss_size = 16384 };
		makecontext(running, coroutine, 0);
	}
	for (int round = 0; round < 10; round++)
		for (running = all; running < all + count; running++)
			swapcontext(&scheduler, running);
}

static void blocks(long count)
{
	void **all = calloc(count, sizeof(*all));

	for (long i = 0; i < count; i++)
		all[i] = malloc(8 + i % 100);
	for (long i = 0; i < count / 2; i++)
		free(all[i * 1000003 % count]);
	free(all);
}

static void mappings(long count)
{
	leaf();
	for (long i = 0; i < count; i++) {
		char *pages = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (i % 8 == 0)
			munmap(pages, 4096);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long size);
	} shapes[] = {
		{ "calls", work },      { "depth", depth },       { "paths", left },
		{ "threads", threads }, { "churn", churn },       { "processes", processes },
		{ "modules", modules }, { "reloads", reloads },   { "coroutines", coroutines },
		{ "blocks", blocks },   { "mappings", mappings },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name) == 0) {
			shapes[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	return 2;
}
