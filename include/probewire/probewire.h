/*
 * probewire.h: tracepoints, markers and static keys for C11 and C++17. See probewire(7).
 *
 * A site is one nop while it is off, and its arguments are then not evaluated. Sites may run on any
 * thread and in signal handlers; they take no lock and keep errno. The functions that switch them
 * are thread-safe but not async-signal-safe. They return 0 or a negative errno, and
 * pwire_error() then says what went wrong.
 *
 * Before this header, define PWIRE_DISABLE to compile all of it out, or PWIRE_USDT to make each
 * tracepoint a USDT probe as well.
 */
#ifndef PROBEWIRE_PROBEWIRE_H
#define PROBEWIRE_PROBEWIRE_H

#pragma GCC system_header

#include <probewire/call.h>
#include <probewire/hist.h>
#include <probewire/macros.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Waits until no probe that was unregistered before this call is still running. */
PWIRE_API int pwire_synchronize(void);

/* For pwire_snapshot(). */
PWIRE_API int pwire_snapshot_(void);

/* The cause of this thread's latest failure. */
PWIRE_API const char *pwire_error(void);

/* It lasts as long as the library does. */
struct pwire_tracepoint {
	const char *name;      /* "provider:name" */
	const char *prototype; /* such as "int fd, size_t bytes", or a marker's format */
	enum pwire_kind kind;
};

/* Steps through everything that has a site in a loaded module: from NULL, up to NULL. */
PWIRE_API const struct pwire_tracepoint *
pwire_next_tracepoint(const struct pwire_tracepoint *previous);

#ifdef __cplusplus
}
#endif

#ifdef PWIRE_DISABLE
#include <probewire/disabled.h>
#else
#include <probewire/sites.h>
#endif

/* clang-format off */

/* PWIRE_TRACEPOINT(net, send, (int, fd), (size_t, bytes)); */
#define PWIRE_TRACEPOINT(provider, name, ...)                                                      \
	typedef void pwire_probe_##provider##__##name(                                             \
		void *pwire_data PWIRE_EACH_(PWIRE_PARAMETER_, ##__VA_ARGS__));                    \
	PWIRE_EACH_(PWIRE_CHECK_, ##__VA_ARGS__)                                                   \
	PWIRE_TRACEPOINT_(provider##__##name, #provider, #name, ##__VA_ARGS__)                     \
	PWIRE_ASSERT_(1, "takes the semicolon")

#define pwire_trace(provider, name, ...) PWIRE_TRACE_(provider##__##name, ##__VA_ARGS__)

/* Guards work that only a tracepoint needs. */
#define pwire_trace_is_on(provider, name) PWIRE_IS_ON_(provider##__##name)

/* `probe` is a void function of `void *data` and then the tracepoint's fields. */
#define pwire_register(provider, name, probe, data)                                                \
	PWIRE_CHANGE_(register, provider##__##name, probe, data)
#define pwire_unregister(provider, name, probe, data)                                              \
	PWIRE_CHANGE_(unregister, provider##__##name, probe, data)

/* PWIRE_ENUM(enum color, RED, GREEN); shows the fields of that type by name. */
#define PWIRE_ENUM(type, ...)                                                                      \
	PWIRE_ENUM_(__COUNTER__, type, #type "\0" #__VA_ARGS__, __VA_ARGS__)                       \
	PWIRE_ASSERT_(1, "takes the semicolon")

/* The argument for a field of type struct pwire_bytes. */
PWIRE_INLINE_ struct pwire_bytes pwire_bytes_of(const void *data, size_t size)
{
	struct pwire_bytes bytes = { data, size };

	return bytes;
}

/* `format` must be a string literal. */
#define pwire_mark(provider, name, format, ...)                                                    \
	PWIRE_STATEMENT_(if (0) pwire_check_format_(format, ##__VA_ARGS__);                        \
	                 PWIRE_MARK_("m" #provider ":" #name, format, ##__VA_ARGS__);)

/* A span begins and ends on one thread. */
#define pwire_span_begin(provider, name) PWIRE_MARK_("b" #provider ":" #name, "")
#define pwire_span_end(provider, name) PWIRE_MARK_("e" #provider ":" #name, "")

#ifdef __cplusplus
/* A span that ends with the scope. */
#define PWIRE_SPAN(provider, name)                                                                 \
	PWIRE_MARK_("b" #provider ":" #name, "");                                                  \
	pwire_at_exit_ pwire_span_##provider##__##name{ []() __attribute__((always_inline)) {      \
		PWIRE_MARK_("e" #provider ":" #name, "");                                          \
	} }
#endif

/* The present value of an integer that rises and falls. */
#define pwire_counter(provider, name, value)                                                       \
	do {                                                                                       \
		(void)sizeof((value) | 0);                                                         \
		PWIRE_MARK_("c" #provider ":" #name, "%lld", (long long)(value));                  \
	} while (0)

/* A flag that is tested by a nop. It starts off. */
#define PWIRE_KEY(provider, name)                                                                  \
	PWIRE_KEY_(provider##__##name, #provider ":" #name) PWIRE_ASSERT_(1, "takes the semicolon")
#define pwire_key_is_on(provider, name) PWIRE_KEY_IS_ON_(provider##__##name)
#define pwire_key_set(provider, name, on) PWIRE_KEY_SET_(provider##__##name, on)

/* Keeps a function out of function tracing. g++ allows no two inline functions in one section. */
#if defined(PWIRE_DISABLE)
#define PWIRE_NOTRACE
#elif defined(__cplusplus) && !defined(__clang__)
#define PWIRE_NOTRACE __attribute__((section(PWIRE_NOTRACE_SECTION_ "." PWIRE_STRING_(__COUNTER__))))
#else
#define PWIRE_NOTRACE __attribute__((section(PWIRE_NOTRACE_SECTION_)))
#endif

/* Report the blocks of a program's own cache or arena to `probewire record --heap`. */
#define pwire_pool_alloc(pool, block, requested, allocated)                                        \
	pwire_trace(pwire, pool_alloc, pool, block, requested, allocated)
#define pwire_pool_free(pool, block) pwire_trace(pwire, pool_free, pool, block)

PWIRE_TRACEPOINT(pwire, pool_alloc, (const char *, pool), (const void *, block),
                 (size_t, requested), (size_t, allocated));
PWIRE_TRACEPOINT(pwire, pool_free, (const char *, pool), (const void *, block));

/*
 * Has `probewire record --flight` save what led up to now, and does not wait for that. It is
 * async-signal-safe, so it sets no message: it returns 0, or -ESRCH with no such recorder.
 */
#define pwire_snapshot() __extension__({ pwire_trace(pwire, snapshot); pwire_snapshot_(); })

/* It marks the place in the trace, and leads a recorder that attaches to the library. */
PWIRE_TRACEPOINT(pwire, snapshot);

/* clang-format on */

#endif
