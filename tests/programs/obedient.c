// A stepper (see stepper.c) that takes words as well as numbers, and answers each with its total.
//
// flags: -pthread
#include <probewire/probewire.h>
#include <pthread.h>
#include <string.h>
#include <ucontext.h>

#include "hazard.h"

PWIRE_TRACEPOINT(work, step, (long, number));
PWIRE_TRACEPOINT(work, done, (long, steps), (const char *, how));
PWIRE_TRACEPOINT(disk, write, (int, fd));

enum {
	SPINNERS = 3,
	MAX_BLOCKS = 100,
};

static long total;
static void *blocks[MAX_BLOCKS];
static int block_count;
static ucontext_t outside, inside;
static volatile int spins;

__attribute__((section(".probes"), used)) volatile unsigned short served_semaphore;

TRACED long step(long number)
{
	pwire_trace(work, step, number);
	OPAQUE(number);
	return number + 1;
}

TRACED void serve(long steps)
{
	for (long i = 0; i < steps; i++)
		total = step(total);
	pwire_trace(work, done, steps, "well");
	if (served_semaphore)
		__asm__ volatile("990: nop\n" FILLER "\n" FILLER "\n"
		                 ".pushsection .note.stapsdt, \"?\", @note\n.balign 4\n"
		                 ".long 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n"
		                 "991: .quad 990b, 0, served_semaphore\n"
		                 ".asciz \"legacy\", \"served\", \"-8@%0\"\n"
		                 "992: .balign 4\n.popsection"
		                 :
		                 : "r"(steps));
	BARRIER();
}

TRACED void open_span(void)
{
	BARRIER();
}

TRACED void close_span(void)
{
	pwire_trace(disk, write, 7);
	BARRIER();
}

TRACED void take_block(void)
{
	blocks[block_count++] = malloc(100);
	BARRIER();
}

TRACED void suspend(void)
{
	swapcontext(&inside, &outside);
	BARRIER();
}

static void run_coroutine(void)
{
	for (;;)
		suspend();
}

static void resume(void)
{
	static char stack[1 << 16];

	if (!inside.uc_stack.ss_sp) {
		getcontext(&inside);
		inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		makecontext(&inside, run_coroutine, 0);
	}
	swapcontext(&outside, &inside);
}

TRACED long spin_once(long number)
{
	void *volatile block = malloc(24);
	long next = step(number);

	free(block);
	return next;
}

static void *spin(void *unused)
{
	for (long i = 0; spins; i++) {
		CHECK(spin_once(i) == i + 1);
		if (i % 50 == 0)
			usleep(100);
	}
	return unused;
}

static void switch_spinners(void)
{
	static pthread_t threads[SPINNERS];

	spins = !spins;
	for (int i = 0; i < SPINNERS; i++)
		CHECK((spins ? pthread_create(&threads[i], NULL, spin, NULL)
		             : pthread_join(threads[i], NULL)) == 0);
}

static void obey(void);

/* Lasts until the word "return". */
TRACED void hold(void)
{
	printf("total %ld\n", total);
	obey();
	BARRIER();
}

/* The child takes over. */
static void hand_over(void)
{
	pid_t child = fork();

	if (child) {
		REAP(child);
		_exit(0);
	}
}

static void obey(void)
{
	char word[32];

	while (scanf("%31s", word) == 1 && strcmp(word, "return") != 0) {
		if (strcmp(word, "hold") == 0)
			hold();
		else if (strcmp(word, "open") == 0)
			open_span();
		else if (strcmp(word, "close") == 0)
			close_span();
		else if (strcmp(word, "take") == 0)
			take_block();
		else if (strcmp(word, "give") == 0)
			free(blocks[--block_count]);
		else if (strcmp(word, "resume") == 0)
			resume();
		else if (strcmp(word, "spin") == 0)
			switch_spinners();
		else if (strcmp(word, "fork") == 0)
			hand_over();
		else
			serve(strtol(word, NULL, 10));
		printf("total %ld\n", total);
	}
}

int main(void)
{
	setlinebuf(stdout);
	printf("pid %d\n", getpid());
	obey();
}
