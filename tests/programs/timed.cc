/* Calls of known length, ended in every way there is. usage: timed SCENE */
// flags: -pthread
#include "stopwatch.h"
#include <csetjmp>
#include <cstring>
#include <sched.h>
#include <thread>
#include <ucontext.h>

static jmp_buf landing;
static ucontext_t home, fibers[2];

extern "C" {

TRACED void work(long ms)
{
	nap_ms(ms);
}

TRACED void tick()
{
	BARRIER();
}

TRACED void tock()
{
	BARRIER();
}

TRACED void descend(int levels)
{
	if (levels > 1)
		descend(levels - 1);
	else
		work(1);
	BARRIER();
}

TRACED void fragile(char how)
{
	if (how == 't')
		throw 1;
	if (how == 'j')
		longjmp(landing, 1);
	BARRIER();
}

TRACED void deeper(char how)
{
	fragile(how);
	BARRIER();
}

TRACED void yield(int fiber)
{
	swapcontext(&fibers[fiber], &home);
	BARRIER();
}

TRACED pid_t split()
{
	pid_t child = fork();

	BARRIER();
	return child;
}
}

static void naps()
{
	for (int i = 0; i < 5; i++) {
		TIMED("work", work(4));
		nap_ms(9);
	}
}

static void points()
{
	tock();
	for (int i = 0; i < 3; i++) {
		tick();
		nap_ms(9);
		TIMED("span", tick(); nap_ms(2); tock());
		tock();
		nap_ms(4);
	}
}

static void recursion()
{
	for (int i = 0; i < 3; i++)
		TIMED("descend", descend(100));
}

/* A stale start would make a sample of 50 ms, or make the deeper calls seem recursive. */
static void escapes()
{
	try {
		fragile('t');
	} catch (int) {
		nap_ms(50);
	}
	TIMED("fragile", deeper(0));
	TIMED("fragile", deeper(0));
	if (!setjmp(landing))
		fragile('j');
	nap_ms(50);
	TIMED("fragile", deeper(0));
	TIMED("fragile", deeper(0));
}

/* The first call lasts 30 ms and ends on another thread; the second lies within it. */
static void coroutines()
{
	static char stacks[2][1 << 16];

	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = { stacks[i], 0, sizeof(stacks[i]) };
		fibers[i].uc_link = &home;
		makecontext(&fibers[i], (void (*)())yield, 1, i);
	}
	swapcontext(&home, &fibers[0]);
	nap_ms(30);
	TIMED("yield", swapcontext(&home, &fibers[1]); swapcontext(&home, &fibers[1]));
	std::thread([] { swapcontext(&home, &fibers[0]); }).join();
}

static void take_turns(int fiber)
{
	for (;;) {
		yield(fiber);
		BARRIER();
	}
}

/* Two coroutines copy one stack in and out. Each call of the first lasts through two naps. */
static void copies()
{
	static char stack[1 << 16], saved[2][sizeof(stack)];
	auto resume = [](int fiber) {
		memcpy(stack, saved[fiber], sizeof(stack));
		swapcontext(&home, &fibers[fiber]);
		memcpy(saved[fiber], stack, sizeof(stack));
	};

	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = { stack, 0, sizeof(stack) };
		makecontext(&fibers[i], (void (*)())take_turns, 1, i);
		memcpy(saved[i], stack, sizeof(stack));
	}
	for (int i = 0; i < 4; i++) {
		resume(0);
		nap_ms(10);
		resume(1);
		nap_ms(10);
	}
}

static void forks()
{
	tick();

	pid_t child = split();
	tick();
	if (!child)
		_exit(0);
	REAP(child);
}

/* Prints each CPU, and makes one more call on it than on the one before. */
static void cpus()
{
	cpu_set_t allowed;
	int calls = 0;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t one = {};

		CPU_SET(cpu, &one);
		if (!CPU_ISSET(cpu, &allowed) || sched_setaffinity(0, sizeof(one), &one))
			continue;
		printf("%d %d\n", cpu, ++calls);
		for (int i = 0; i < calls; i++)
			tick();
	}
}

static long pages_mapped()
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[100] = "";

	CHECK(file && fgets(line, sizeof(line), file));
	fclose(file);
	return strtol(line, nullptr, 10);
}

static void churn()
{
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 300; i++)
			std::thread(tick).join();
		printf("%ld\n", pages_mapped());
	}
}

int main(int, char **argv)
{
	const struct {
		const char *name;
		void (*play)();
	} scenes[] = {
		{ "naps", naps },       { "points", points },         { "recursion", recursion },
		{ "escapes", escapes }, { "coroutines", coroutines }, { "forks", forks },
		{ "cpus", cpus },       { "churn", churn },           { "copies", copies },
	};

	for (const auto &scene : scenes)
		if (strcmp(scene.name, argv[1]) == 0)
			scene.play();
}
