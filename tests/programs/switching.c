// plugin: yes
// flags: -D_GNU_SOURCE -pthread -ldl
/*
 * Threads fire while others register, unregister, load, unload and fork. A probe that runs after
 * its pwire_synchronize() aborts. usage: switching SWITCHES PLUGIN
 */
#include <assert.h>
#include <dlfcn.h>
#include <probewire/probewire.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

PWIRE_TRACEPOINT(stress, tick, (long, number), (long, negated));
PWIRE_KEY(stress, key);

#ifdef PLUGIN

void fire_in_plugin(long number)
{
	pwire_trace(stress, tick, number, -number);
}

#else

struct owner {
	atomic_bool is_live;
	atomic_long hits;
};

static atomic_bool is_over;
static atomic_long switches_left, hits;
static const char *plugin_path;

static void hit(struct owner *owner)
{
	assert(owner->is_live);
	owner->hits++;
	assert(owner->is_live);
}

static void on_tick(void *owner, long number, long negated)
{
	assert(number == -negated);
	hit(owner);
}

static void on_call(void *owner, const struct pwire_call *call)
{
	(void)call;
	hit(owner);
}

__attribute__((noinline, patchable_function_entry(5))) long triple(long number)
{
	return 3 * number;
}

/* The second site lies across two aligned words and two cache lines, so it changes in steps. */
__attribute__((noinline)) static void fire(long number)
{
	static long (*volatile function)(long) = triple;

	__asm__ volatile(".p2align 4");
	pwire_trace(stress, tick, number, -number);
	__asm__ volatile(".p2align 6\n.nops 63");
	pwire_trace(stress, tick, number, -number);
	assert(function(number) == 3 * number);
	if (pwire_key_is_on(stress, key))
		__asm__ volatile("");
}

static void *keep_firing(void *unused)
{
	for (long number = 0; !is_over; number++) {
		fire(number);
		if (number % 1024 == 0)
			usleep(1); /* With few cores, a preempted probe holds everyone up. */
	}
	return unused;
}

static void *keep_loading(void *unused)
{
	for (long number = 0; !is_over; number++) {
		void *plugin = dlopen(plugin_path, RTLD_NOW);
		int status = 0;

		((void (*)(long))dlsym(plugin, "fire_in_plugin"))(number);
		dlclose(plugin);
		if (number % 64 == 0 && fork() == 0) {
			fire(number);
			_exit(pwire_key_set(stress, key, true) || pwire_synchronize());
		}
		assert(number % 64 || (wait(&status) > 0 && status == 0));
		usleep(100);
	}
	return unused;
}

static int change(struct owner *owner, long round, bool on)
{
	if (round % 8 == 0)
		return pwire_key_set(stress, key, on);
	if (round % 8 == 1)
		return (on ? pwire_probe_function : pwire_unprobe_function)((void *)triple, on_call,
		                                                            on_call, owner);
	return on ? pwire_register(stress, tick, on_tick, owner)
	          : pwire_unregister(stress, tick, on_tick, owner);
}

static void *keep_switching(void *unused)
{
	struct owner owner = { false, 0 };

	for (long round = 0; atomic_fetch_sub(&switches_left, 2) >= 2; round++) {
		owner.is_live = true;
		assert(change(&owner, round, true) == 0);
		fire(round);
		assert(change(&owner, round, false) == 0 && pwire_synchronize() == 0);
		owner.is_live = false;
	}
	hits += owner.hits;
	return unused;
}

int main(int count, char **arguments)
{
	void *(*const jobs[])(void *) = { keep_switching, keep_switching, keep_firing, keep_firing,
		                          keep_loading };
	pthread_t threads[5];

	assert(count == 3);
	switches_left = strtol(arguments[1], NULL, 10);
	plugin_path = arguments[2];
	for (int i = 0; i < 5; i++)
		pthread_create(&threads[i], NULL, jobs[i], NULL);
	for (int i = 0; i < 5; i++) {
		is_over = i >= 2;
		pthread_join(threads[i], NULL);
	}
	printf("%ld\n", (long)hits);
	return 0;
}

#endif
