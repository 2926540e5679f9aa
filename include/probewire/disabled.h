/* disabled.h: what PWIRE_DISABLE puts in the place of sites.h: checks of types, and no code. */
#ifndef PROBEWIRE_DISABLED_H
#define PROBEWIRE_DISABLED_H

#pragma GCC system_header

#include <errno.h>
#include <probewire/macros.h>

/* A call, unlike a bare constant, may be ignored without a warning. */
PWIRE_INLINE_ int pwire_absent_(size_t unused)
{
	(void)unused;
	return -ENOSYS;
}

#define PWIRE_TRACEPOINT_(id, provider, name, ...)
#define PWIRE_IS_ON_(id) 0
#define PWIRE_TRACE_(id, ...) PWIRE_STATEMENT_(if (0)((pwire_probe_##id *)0)(0, ##__VA_ARGS__);)
#define PWIRE_CHANGE_(how, id, probe, data)                                                        \
	((void)PWIRE_EXACTLY_(pwire_probe_##id *, probe), pwire_absent_(sizeof(data)))
#define PWIRE_ENUM_(number, type, strings, ...)
#define PWIRE_MARK_(subject, format, ...) ((void)0)

/* A key steers the program, so it goes on working, as a variable. */
#define PWIRE_KEY_(id, name)                                                                       \
	extern int pwire_key_##id __attribute__((weak, visibility("default")));                    \
	int pwire_key_##id = 0;                                                                    \
	PWIRE_INLINE_ int pwire_set_##id(int on)                                                   \
	{                                                                                          \
		__atomic_store_n(&pwire_key_##id, on, __ATOMIC_SEQ_CST);                           \
		return 0;                                                                          \
	}
#define PWIRE_KEY_IS_ON_(id) __builtin_expect(__atomic_load_n(&pwire_key_##id, __ATOMIC_ACQUIRE), 0)
#define PWIRE_KEY_SET_(id, on) pwire_set_##id(!!(on))

#define pwire_synchronize() pwire_absent_(0)
#define pwire_snapshot_() pwire_absent_(0)
#define pwire_error() "probewire was compiled out with PWIRE_DISABLE"
#define pwire_next_tracepoint(previous) ((void)(previous), (const struct pwire_tracepoint *)0)
#define pwire_probe_function(function, entry, leave, data)                                         \
	((void)(function), (void)(entry), (void)(leave), pwire_absent_(sizeof(data)))
#define pwire_unprobe_function pwire_probe_function
#define pwire_probe_named pwire_probe_function
#define pwire_unprobe_named pwire_probe_function

#endif
