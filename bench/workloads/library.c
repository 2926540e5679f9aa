/*
 * Uses one kind of the library's calls on each of many functions, which have a tracepoint, a marker
 * and a key of their own. The benchmark defines NUMBERS, with a NUMBER(n) for each.
 * usage: library sites|tracepoints|keys|functions|histograms|listing
 */
#include <probewire/probewire.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef NUMBERS
#define NUMBERS NUMBER(0)
#endif

static volatile long sum;

static void add(void *data, int value)
{
	sum += value + (long)data;
}

static void add_call(void *data, const struct pwire_call *call)
{
	add(data, (int)call->integers[0]);
}

#define NUMBER(n)                                                                                  \
	PWIRE_TRACEPOINT(many, point##n, (int, value));                                            \
	PWIRE_KEY(many, key##n);                                                                   \
	static __attribute__((patchable_function_entry(5))) void site##n(int value)                \
	{                                                                                          \
		pwire_trace(many, point##n, value);                                                \
		pwire_mark(many, mark##n, "%d", value);                                            \
		if (pwire_key_is_on(many, key##n))                                                 \
			sum++;                                                                     \
	}                                                                                          \
	static int switch##n(int is_key, int on)                                                   \
	{                                                                                          \
		return is_key ? pwire_key_set(many, key##n, on)                                    \
		       : on   ? pwire_register(many, point##n, add, NULL)                          \
		              : pwire_unregister(many, point##n, add, NULL);                         \
	}
NUMBERS
#undef NUMBER

static struct object {
	void (*site)(int value);
	int (*switch_sites)(int is_key, int on);
	struct pwire_hist *hist;
} objects[] = {
#define NUMBER(n)                                                                                  \
	{                                                                                          \
		site##n, switch##n, NULL                                                           \
	}                                                                                          \
	,
	NUMBERS
};

static int use_histogram(struct object *object, int on)
{
	char name[32];

	if (on) {
		snprintf(name, sizeof(name), "h%td", object - objects);
		object->hist = pwire_hist_new(name, 3, PWIRE_UNIT_NS);
		pwire_hist_record(object->hist, 100);
		return !object->hist;
	}
	sum += (long)pwire_hist_read(object->hist, NULL, 0);
	pwire_hist_reset(object->hist);
	pwire_hist_delete(object->hist);
	return 0;
}

static int use(const char *kind, struct object *object, int on)
{
	static const struct pwire_tracepoint *listed;

	if (strcmp(kind, "tracepoints") == 0 || strcmp(kind, "keys") == 0)
		return object->switch_sites(*kind == 'k', on) ?: pwire_synchronize();
	if (strcmp(kind, "functions") == 0)
		return (on ? pwire_probe_function : pwire_unprobe_function)(object->site, add_call,
		                                                            add_call, NULL);
	if (strcmp(kind, "histograms") == 0)
		return use_histogram(object, on);
	if (strcmp(kind, "listing") == 0)
		listed = pwire_next_tracepoint(listed);
	return 0;
}

int main(int argc, char **argv)
{
	for (int on = 1; on >= 0 && argc == 2; on--) {
		for (size_t i = 0; i < sizeof(objects) / sizeof(*objects); i++) {
			if (use(argv[1], &objects[i], on) != 0) {
				fprintf(stderr, "%s\n", pwire_error());
				return 1;
			}
			objects[i].site(1);
		}
	}
	return argc != 2;
}
