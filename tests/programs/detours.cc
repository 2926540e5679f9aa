// Calls that end, or are interrupted, in other ways than by returning in order.
// usage: detours SCENE. Each scene sleeps 20 ms at known places, and 60 ms after the detour.
//
// flags: -pthread
#include "stopwatch.h"
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <pthread.h>
#include <ucontext.h>

extern "C" {

TRACED void afterwards()
{
	nap_ms(20);
}

/* The pause comes before any traced call, so a late end of the abandoned calls shows. */
INLINE void land(long since_ns)
{
	print_elapsed("passer", since_ns);
	nap_ms(60);
	afterwards();
	BARRIER();
}

TRACED void passer(void (*leave)())
{
	nap_ms(20);
	leave();
	BARRIER();
}

TRACED void thrower()
{
	nap_ms(20);
	throw 1;
}

TRACED void exception()
{
	long since = now_ns();
	try {
		passer(thrower);
	} catch (int) {
		land(since);
	}
}

static sigjmp_buf target;

TRACED void jumper()
{
	nap_ms(20);
	siglongjmp(target, 1);
}

TRACED void long_jump()
{
	long since = now_ns();
	if (sigsetjmp(target, 0))
		land(since);
	else
		passer(jumper);
}

TRACED void last()
{
	nap_ms(20);
}

TRACED void second()
{
	BARRIER();
	usleep(20000);
	last();
}

TRACED void first()
{
	BARRIER();
	usleep(20000);
	second();
}

TRACED void tail_calls()
{
	TIMED("first", first());
	nap_ms(60);
	afterwards();
	BARRIER();
}

TRACED void handler(int)
{
	last();
	BARRIER();
}

TRACED void interrupted()
{
	TIMED("handler", raise(SIGUSR1));
	nap_ms(60);
	afterwards();
	BARRIER();
}

INLINE void handle_on(char *stack, size_t size)
{
	stack_t alternate = { stack, 0, size };
	struct sigaction action = {};

	action.sa_handler = handler;
	action.sa_flags = stack ? SA_ONSTACK : 0;
	CHECK(!stack || sigaltstack(&alternate, nullptr) == 0);
	CHECK(sigaction(SIGUSR1, &action, nullptr) == 0);
	TIMED("interrupted", interrupted());
}

static char spare_stack[256 << 10];

TRACED void same_stack()
{
	handle_on(nullptr, 0);
}

TRACED void stack_below()
{
	handle_on(spare_stack, sizeof(spare_stack));
}

TRACED void stack_above()
{
	char stack[64 << 10];
	handle_on(stack, sizeof(stack));
}

static ucontext_t scheduler, fiber;

TRACED void yielder()
{
	nap_ms(20);
	swapcontext(&fiber, &scheduler);
	last();
	BARRIER();
}

TRACED void fiber_main()
{
	TIMED("yielder", yielder());
}

TRACED void *resume(void *)
{
	swapcontext(&scheduler, &fiber);
	afterwards();
	return nullptr;
}

static void make_fiber()
{
	getcontext(&fiber);
	fiber.uc_stack = { spare_stack, 0, sizeof(spare_stack) };
	fiber.uc_link = &scheduler;
	makecontext(&fiber, fiber_main, 0);
}

TRACED void coroutine()
{
	make_fiber();
	TIMED("resume", resume(nullptr), resume(nullptr));
}

INLINE void resume_on_new_thread()
{
	pthread_t thread;
	CHECK(pthread_create(&thread, nullptr, resume, nullptr) == 0);
	CHECK(pthread_join(thread, nullptr) == 0);
}

TRACED void migration()
{
	make_fiber();
	TIMED("resume", resume_on_new_thread(), resume_on_new_thread());
}
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
	if (argc == 2 && !strcmp(argv[1], #name))                                                  \
	TIMED(#name, name())
	SCENE(exception);
	SCENE(long_jump);
	SCENE(tail_calls);
	SCENE(same_stack);
	SCENE(stack_below);
	SCENE(stack_above);
	SCENE(coroutine);
	SCENE(migration);
}
