// usage: wanderer SEED [fibers]
// Makes random calls, tail calls, throws, long jumps and signals, with frames small and huge, and
// prints the name and depth of each entry. With "fibers" it does so on fibers that threads trade.
//
// flags: -pthread
#include <csetjmp>
#include <csignal>
#include <deque>
#include <mutex>
#include <random>
#include <thread>
#include <ucontext.h>
#include <vector>

#include "hazard.h"

namespace
{
enum {
	MAX_DEPTH = 12,
	ROUNDS = 300,
	STACK_SIZE = 2 << 20
};

struct Walker {
	std::minstd_rand random;
	bool is_fiber = false, is_done = false;
	ucontext_t context = {}, *carrier = nullptr;
};

// What lies above a call, and so where it may leave to.
struct Path {
	Walker *walker;
	int depth;
	bool may_throw;
	jmp_buf *landing;
};

Path signalled;
} // namespace

extern "C" {
TRACED void walk_small(const Path *path);
TRACED void walk_huge(const Path *path);
TRACED void walk_catching(const Path *path);
TRACED void walk_landing(const Path *path);
TRACED void walk_by_tail(Path *path);
TRACED void walk_in_handler(int signal);
}

static void wander(const char *name, Path path)
{
	Walker *walker = path.walker;

	printf("%s %d\n", name, path.depth++);
	while (path.depth < MAX_DEPTH && walker->random() % 5 < 3) {
		Path copy = path;

		switch (walker->random() % 10) {
		case 0:
			// A fiber's bounds are unknown, so a jump over this would look like a
			// switch.
			copy.landing = walker->is_fiber ? nullptr : copy.landing;
			walk_huge(&copy);
			break;
		case 1:
			walk_catching(&path);
			break;
		case 2:
			walk_landing(&path);
			break;
		case 3:
			walk_by_tail(&copy);
			break;
		case 4:
			if (path.may_throw)
				throw 0;
			break;
		case 5:
			if (path.landing)
				_longjmp(*path.landing, 1);
			break;
		case 6:
			if (walker->is_fiber) {
				swapcontext(&walker->context, walker->carrier);
			} else {
				signalled = { walker, path.depth, false, path.landing };
				raise(SIGUSR1);
			}
			break;
		default:
			walk_small(&path);
		}
	}
}

void walk_small(const Path *path)
{
	wander(__func__, *path);
	BARRIER();
}

void walk_huge(const Path *path)
{
	char room[40000];
	char *used = room;

	OPAQUE(used);
	wander(__func__, *path);
	BARRIER();
}

void walk_catching(const Path *path)
{
	try {
		wander(__func__, { path->walker, path->depth, true, path->landing });
	} catch (int) {
		BARRIER();
	}
}

void walk_landing(const Path *path)
{
	jmp_buf landing;

	if (!_setjmp(landing))
		wander(__func__, { path->walker, path->depth, path->may_throw, &landing });
}

void walk_by_tail(Path *path)
{
	printf("%s %d\n", __func__, path->depth++);
	walk_small(path);
}

void walk_in_handler(int /*signal*/)
{
	wander(__func__, signalled);
	BARRIER();
}

static void run(Walker *walker)
{
	Path path = { walker, 0, false, nullptr };

	for (int i = 0; i < ROUNDS; i++)
		walk_small(&path);
	walker->is_done = true;
	if (walker->is_fiber)
		setcontext(walker->carrier);
}

static void carry(std::deque<Walker *> &ready, std::mutex &mutex)
{
	std::unique_lock<std::mutex> lock(mutex);
	ucontext_t carrier;

	while (!ready.empty()) {
		Walker *walker = ready.front();

		ready.pop_front();
		lock.unlock();
		walker->carrier = &carrier;
		swapcontext(&carrier, &walker->context);
		lock.lock();
		if (!walker->is_done)
			ready.push_back(walker);
	}
}

static void run_fibers(unsigned seed)
{
	std::vector<Walker> walkers(8);
	std::vector<char> stacks(walkers.size() * STACK_SIZE);
	std::deque<Walker *> ready;
	std::mutex mutex;

	for (Walker &walker : walkers) {
		walker.random.seed(seed + ready.size() * 1000);
		walker.is_fiber = true;
		getcontext(&walker.context);
		walker.context.uc_stack = { &stacks[ready.size() * STACK_SIZE], 0, STACK_SIZE };
		makecontext(&walker.context, reinterpret_cast<void (*)()>(run), 1, &walker);
		ready.push_back(&walker);
	}

	std::thread first(carry, std::ref(ready), std::ref(mutex));
	std::thread second(carry, std::ref(ready), std::ref(mutex));
	first.join();
	second.join();
}

// NOLINTNEXTLINE(bugprone-exception-escape): each throw has its catch
int main(int argc, char **argv)
{
	struct sigaction action = {};
	Walker walker;

	CHECK(argc > 1);
	action.sa_handler = walk_in_handler;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGUSR1, &action, nullptr);
	walker.random.seed(strtoul(argv[1], nullptr, 10));
	if (argc > 2)
		run_fibers(walker.random());
	else
		run(&walker);
}
