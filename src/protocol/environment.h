/*
 * environment.h: adds the runtime to an environment. The launcher and the exec hook both use it.
 *
 * The program's own variables stay as they are. Ours go last: the loader obeys the last LD_PRELOAD.
 */
#pragma once

#include <stdbool.h>

#include "protocol/handshake.h"

struct preload {
	char *const *environment; /* may be NULL */
	const char *load_first;   /* may be "" */
	const char *runtime;
	const char *session_variable;
};

static inline bool has_prefix(const char *text, const char *prefix)
{
	while (*prefix && *prefix == *text)
		prefix++, text++;
	return !*prefix;
}

static inline size_t environment_count(char *const *environment)
{
	size_t count = 0;

	while (environment && environment[count])
		count++;
	return count;
}

/* The value in force, or NULL. */
static inline const char *environment_find(char *const *environment, const char *prefix)
{
	for (size_t i = environment_count(environment); i-- > 0;)
		if (has_prefix(environment[i], prefix))
			return environment[i] + strlen(prefix);
	return NULL;
}

static inline size_t preload_size(const struct preload *preload)
{
	const char *own = environment_find(preload->environment, PRELOAD_PREFIX);

	return (environment_count(preload->environment) + 3) * sizeof(char *) +
	       sizeof(PRELOAD_PREFIX "::") + (own ? strlen(own) : 0) + strlen(preload->load_first) +
	       strlen(preload->runtime);
}

/* Builds the new environment in `memory`, which has preload_size() bytes. */
static inline char **preload_environment(const struct preload *preload, void *memory)
{
	const char *own = environment_find(preload->environment, PRELOAD_PREFIX);
	const char *parts[] = {
		PRELOAD_PREFIX, preload->load_first, ":", own ? own : "", ":", preload->runtime,
	};
	size_t count = environment_count(preload->environment);
	char **result = memory;
	char *text = (char *)(result + count + 3);

	for (size_t i = 0; i < count; i++)
		result[i] = preload->environment[i];
	result[count] = text;
	result[count + 1] = (char *)preload->session_variable;
	result[count + 2] = NULL;
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		for (const char *from = parts[i]; *from;)
			*text++ = *from++;
	*text = '\0';
	return result;
}
