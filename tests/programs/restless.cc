// A server to attach to. Its threads throw, allocate, jump, fork, load a library and take signals,
// and check every answer. It replies to each line of input once all have done another round.
//
// flags: -pthread -std=c++17
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <stdexcept>
#include <string>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define TRACED extern "C" __attribute__((noinline))

static std::atomic<long> ticks;

static void expect(bool holds, const char *what)
{
	if (holds)
		return;
	std::fprintf(stderr, "wrong answer: %s\n", what);
	std::abort();
}

TRACED long triangle(long number)
{
	long below = number ? triangle(number - 1) : 0;

	__asm__ volatile("" : "+r"(below));
	return below + number;
}

TRACED double halve(double value)
{
	__asm__ volatile("");
	return value / 2;
}

static void compute()
{
	double value = 0x1p100;

	for (int i = 0; i < 100; i++) {
		expect(triangle(20) == 210, "sum");
		value = halve(value);
	}
	expect(value == 1, "quotient");
}

TRACED void throw_from(int depth)
{
	std::string guard(40, 'x');

	if (!depth)
		throw std::runtime_error(guard);
	throw_from(depth - 1);
}

TRACED void jump_from(std::jmp_buf target)
{
	std::longjmp(target, 1); // NOLINT(cert-err52-cpp)
}

static void leave_calls()
{
	std::jmp_buf target;

	try {
		throw_from(5);
		expect(false, "exception");
	} catch (const std::runtime_error &error) {
		expect(std::string(error.what()).size() == 40, "message");
	}
	if (!setjmp(target)) // NOLINT(cert-err52-cpp)
		jump_from(target);
}

TRACED void allocate()
{
	std::vector<std::string> texts;

	for (size_t size = 0; size < 3000; size += 100)
		texts.emplace_back(size, 'a');
	for (size_t i = 0; i < texts.size(); i++)
		expect(texts[i] == std::string(i * 100, 'a'), "text");
}

static void start_child()
{
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		compute();
		_exit(7);
	}
	expect(waitpid(child, &status, 0) == child && status == W_EXITCODE(7, 0), "child");
	usleep(2000);
}

static void load_library()
{
	void *library = dlopen("libanl.so.1", RTLD_NOW);

	expect(library && dlclose(library) == 0, "library");
	std::thread(compute).join();
	usleep(5000);
}

TRACED void on_tick(int /*signal*/)
{
	expect(triangle(3) == 6, "handler");
	ticks++;
}

// The argument is how many microseconds a thread rests after each round.
int main(int count, char **arguments)
{
	static void (*const chores[])() = { compute, leave_calls, allocate, start_child,
		                            load_library };
	static std::atomic<long> rounds[std::size(chores)];
	const int rest = count > 1 ? std::stoi(arguments[1]) : 500;
	const itimerval often = { { 0, 1000 }, { 0, 1000 } };

	std::signal(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &often, nullptr);
	for (size_t i = 0; i < std::size(chores); i++) {
		std::thread([=] {
			for (;; rounds[i]++) {
				chores[i]();
				if (rest)
					usleep(rest);
			}
		}).detach();
	}
	std::printf("pid %d\n", getpid());
	for (char line[64]; std::fflush(stdout), std::fgets(line, sizeof(line), stdin);) {
		for (const std::atomic<long> &done : rounds)
			for (long before = done; done < before + 2;)
				usleep(200);
		for (long before = ticks; ticks == before;)
			usleep(200);
		std::printf("ticks %ld\n", ticks.load());
	}
	_exit(0);
}
