// plugin: yes
// flags: -std=c++17 -pthread -ldl
/* The library with no recorder: runs the scenario that its argument names, and aborts on a fault.
 */
#include <probewire/probewire.h>

#include <atomic>
#include <cassert>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <seccomp_policy.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

enum class Side : short {
	Left = -1,
	Right
};

PWIRE_ENUM(Side, Side::Left, Side::Right);
PWIRE_TRACEPOINT(test, step, (int, number), (const char *, who));
PWIRE_TRACEPOINT(test, turn, (Side, side));
PWIRE_TRACEPOINT(plugin, only, (long, number));
PWIRE_KEY(test, verbose);

#define SLED __attribute__((noinline, aligned(16), patchable_function_entry(5)))

/* Both modules have a copy of these. */
template <typename T> inline void step(T number, const char *who)
{
	std::string name = who;

	PWIRE_SPAN(test, scope);
	pwire_trace(test, step, static_cast<int>(number), name.c_str());
	pwire_mark(test, marker, "%s", who);
}

#ifdef PLUGIN

PWIRE_TRACEPOINT(test, clash, (double, ratio));

extern "C" bool run_plugin(int number)
{
	step(number, "plugin");
	pwire_trace(plugin, only, number);
	pwire_trace(test, clash, 0.5);
	return pwire_key_is_on(test, verbose);
}

#else

PWIRE_TRACEPOINT(test, clash, (int, fd), (char *, text));

static std::string plugin_path;

static bool with_plugin(int number, void (*meanwhile)() = nullptr)
{
	void *plugin = dlopen(plugin_path.c_str(), RTLD_NOW);
	bool is_verbose = reinterpret_cast<bool (*)(int)>(dlsym(plugin, "run_plugin"))(number);

	if (meanwhile)
		meanwhile();
	dlclose(plugin);
	return is_verbose;
}

static void add_step(void *sum, int number, const char *)
{
	*static_cast<long *>(sum) += number;
}

static void add_long(void *sum, long number)
{
	*static_cast<long *>(sum) += number;
}

static void callbacks()
{
	long first = 0, second = 0;
	int evaluated = 0;

	pwire_trace(test, step, ++evaluated, "");
	assert(!evaluated && !pwire_trace_is_on(test, step));
	assert(pwire_register(test, step, add_step, &first) == 0);
	assert(pwire_register(test, step, add_step, &first) == -EEXIST);
	step(1, "main");
	assert(pwire_register(test, step, add_step, &second) == 0);
	step(10.0, "main");
	assert(pwire_unregister(test, step, add_step, &first) == 0);
	assert(pwire_unregister(test, step, add_step, &first) == -ENOENT);
	assert(strstr(pwire_error(), "test:step"));
	step(100L, "main");
	assert(pwire_unregister(test, step, add_step, &second) == 0 && pwire_synchronize() == 0);
	step(1000, "main");
	pwire_trace(test, turn, Side::Left);
	assert(first == 11 && second == 110);
}

static void waiting()
{
	static std::atomic<int> stage;
	auto slow = [](void *, int, const char *) {
		assert(pwire_synchronize() == -EDEADLK);
		stage = 1;
		usleep(50000);
		stage = 2;
		throw 0;
	};

	assert(pwire_register(test, step, +slow, nullptr) == 0);

	std::thread firing([] {
		try {
			step(1, "thread");
		} catch (int) {
		}
		while (stage != 3)
			usleep(100);
	});

	while (!stage)
		usleep(100);

	int status;
	if (fork() == 0)
		_exit(pwire_synchronize()); /* It must not wait for its parent's thread. */
	assert(pwire_unregister(test, step, +slow, nullptr) == 0 && pwire_synchronize() == 0);
	assert(stage == 2 && wait(&status) > 0 && status == 0);
	stage = 3;
	firing.join();
}

static void print_tracepoints()
{
	std::map<std::string, std::string> sorted;

	for (auto *each = pwire_next_tracepoint(nullptr); each; each = pwire_next_tracepoint(each))
		if (each->kind == PWIRE_KIND_TRACEPOINT)
			sorted[each->name] = each->prototype;
	for (auto &[name, prototype] : sorted)
		printf("%s(%s) ", name.c_str(), prototype.c_str());
	puts("");
}

static void modules()
{
	long sum = 0;

	pwire_trace(test, clash, 1, nullptr);
	assert(pwire_register(plugin, only, add_long, &sum) == 0);
	assert(!with_plugin(1, print_tracepoints));
	print_tracepoints();
	assert(pwire_key_set(test, verbose, true) == 0 && pwire_key_is_on(test, verbose));
	assert(with_plugin(10));
	assert(pwire_key_set(test, verbose, false) == 0 && !pwire_key_is_on(test, verbose));
	assert(pwire_unregister(plugin, only, add_long, &sum) == 0);
	assert(!with_plugin(100) && sum == 11);
}

static void copies()
{
	pwire_trace(test, clash, 1, nullptr);
	with_plugin(1);
}

extern "C" SLED double scale(long count, double factor)
{
	if (count < 0)
		throw count;
	return count * factor;
}

extern "C" SLED double relay(long count, double factor)
{
	return scale(count + 1, factor);
}

static void functions()
{
	static double (*volatile call)(long, double) = relay;
	static std::string log;
	auto entered = [](void *tag, const pwire_call *state) {
		log += static_cast<const char *>(tag) + std::to_string(long(state->integers[0])) +
		       " ";
		errno = static_cast<int>(scale(3, state->reals[0]));
	};
	auto left = [](void *, const pwire_call *state) {
		log += "=" + std::to_string(int(state->reals[0])) + " ";
	};
	void *inner = reinterpret_cast<void *>(scale), *outer = reinterpret_cast<void *>(relay);
	char s[] = "s", r[] = "r";

	assert(pwire_probe_function(reinterpret_cast<void *>(getpid), entered, left, s) ==
	       -ENOEXEC);
	assert(pwire_probe_function(inner, entered, left, s) == 0);
	assert(pwire_probe_function(outer, entered, left, r) == 0);
	errno = 0;
	assert(call(2, 2.0) == 6.0 && errno == 0);
	try {
		call(-5, 1.0);
	} catch (long thrown) {
		log += "caught ";
	}
	assert(pwire_unprobe_function(inner, entered, left, s) == 0);
	assert(call(4, 1.0) == 5.0);
	assert(pwire_unprobe_function(outer, entered, left, r) == 0);
	assert(call(4, 1.0) == 5.0);
	puts(log.c_str());
}

static void forbidden()
{
	long sum = 0;

	forbid_writable_code();
	assert(pwire_register(test, step, add_step, &sum) == -EACCES);
	puts(pwire_error());
	assert(pwire_key_set(test, verbose, true) == -EACCES && !pwire_key_is_on(test, verbose));
	assert(pwire_probe_function(
		       reinterpret_cast<void *>(scale), nullptr, [](void *, const pwire_call *) {},
		       nullptr) == -EACCES);
	step(1, "main");
	assert(sum == 0);
}

int main(int, char **arguments)
{
	const std::map<std::string, void (*)()> scenarios = {
		{ "callbacks", callbacks }, { "waiting", waiting },     { "modules", modules },
		{ "functions", functions }, { "forbidden", forbidden }, { "copies", copies },
	};

	plugin_path = arguments[0];
	plugin_path.replace(plugin_path.rfind('/'), std::string::npos, "/plugin.so");
	scenarios.at(arguments[1])();
}

#endif
