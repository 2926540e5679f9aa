// Probes by name, on a plugin that has sleds and knows nothing of the library.
//
// plugin: yes
// flags: -pthread -ldl
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "hazard.h"

#define SLED __attribute__((aligned(16), patchable_function_entry(5)))

#ifdef PLUGIN

SLED TRACED static long inner(long number)
{
	OPAQUE(number);
	return number + 1;
}

static long (*volatile call_inner)(long) = inner;

SLED TRACED long twice(long number)
{
	return 2 * call_inner(number);
}

__attribute__((constructor)) static void on_load(void)
{
	call_inner(1000);
}

#else

#include <probewire/probewire.h>

enum {
	ROUNDS = 300
};

static const char *plugin_path;
static _Atomic long arguments, results;
static _Atomic int is_done;

SLED TRACED long own(long number)
{
	OPAQUE(number);
	return number;
}

static void add(void *sum, const struct pwire_call *call)
{
	*(_Atomic long *)sum += (long)call->integers[0];
}

static void use_plugin(long number)
{
	void *plugin = dlopen(plugin_path, RTLD_NOW);

	assert(((long (*)(long))dlsym(plugin, "twice"))(number) == 2 * (number + 1));
	dlclose(plugin);
}

static void *keep_loading(void *unused)
{
	while (!is_done)
		use_plugin(1);
	return unused;
}

static void race(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, keep_loading, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		_Atomic long *sum = calloc(1, sizeof(*sum));

		assert(pwire_probe_named("twice", add, add, (void *)sum) == 0);
		use_plugin(1);
		assert(pwire_unprobe_named("twice", add, add, (void *)sum) == 0);
		assert(pwire_synchronize() == 0 && *sum >= 5);
		free((void *)sum);
	}
	is_done = 1;
	pthread_join(thread, NULL);
}

int main(int count, char **words)
{
	plugin_path = words[1];
	assert(pwire_probe_named("inner", add, NULL, (void *)&arguments) == 0);
	assert(pwire_probe_named("inner", add, NULL, (void *)&arguments) == -EEXIST);
	assert(pwire_probe_named("twice@plugin.so", NULL, add, (void *)&results) == 0);
	assert(pwire_probe_named("inner@other.so", NULL, add, (void *)&results) == 0);
	assert(pwire_probe_named("own", add, NULL, (void *)&arguments) == 0);
	assert(pwire_probe_named("getpid", add, NULL, NULL) == -ENOEXEC);
	assert(strstr(pwire_error(), "getpid has no sled"));
	assert(pwire_unprobe_named("getpid", add, NULL, NULL) == -ENOENT);
	for (long number = 1; number <= 3; number++) {
		use_plugin(number);
		assert(!dlopen(plugin_path, RTLD_NOW | RTLD_NOLOAD));
	}
	own(50000);
	printf("%ld %ld\n", arguments, results);

	assert(pwire_unprobe_named("inner", add, NULL, (void *)&arguments) == 0);
	use_plugin(10);
	printf("%ld %ld\n", arguments, results);
	if (count > 2)
		race();
}

#endif
