/* sites.h: the code that probewire.h's macros turn into. Programs use none of it directly. */
#ifndef PROBEWIRE_SITES_H
#define PROBEWIRE_SITES_H

#pragma GCC system_header

#include <probewire/macros.h>
#include <probewire/x86_64.h>

/* Function tracing leaves this section alone. */
#define PWIRE_HELPER_                                                                              \
	static __attribute__((noinline, unused, no_instrument_function,                            \
	                      section(PWIRE_HELPER_SECTION_)))
#define PWIRE_PER_MODULE_ __attribute__((weak, visibility("hidden")))

#ifdef __cplusplus
extern "C" {
#endif

/* The linker defines these. */
extern struct pwire_site __start_pwire_sites[] PWIRE_PER_MODULE_;
extern struct pwire_site __stop_pwire_sites[] PWIRE_PER_MODULE_;
extern const struct pwire_description *const __start_pwire_enums[] PWIRE_PER_MODULE_;
extern const struct pwire_description *const __stop_pwire_enums[] PWIRE_PER_MODULE_;

#ifndef PWIRE_BUILDING_LIBRARY_
PWIRE_PER_MODULE_ struct pwire_module pwire_module_ = {
	__start_pwire_sites, __stop_pwire_sites, __start_pwire_enums, __stop_pwire_enums, 0, 0,
};

/* The first priority that programs may use, so that their own constructors can be traced. */
PWIRE_HELPER_ __attribute__((constructor(101))) void pwire_load_(void)
{
	pwire_add_module_(&pwire_module_);
}

PWIRE_HELPER_ __attribute__((destructor(101))) void pwire_unload_(void)
{
	pwire_remove_module_(&pwire_module_);
}
#endif

#ifdef __cplusplus
}
#endif

PWIRE_INLINE_ uint64_t pwire_word_(const void *field, size_t size, int type)
{
	uint64_t word = 0;
	unsigned spare_bits = size < sizeof(word) ? 8 * (unsigned)(sizeof(word) - size) : 0;

	if (type == PWIRE_TYPE_BYTES)
		return (uintptr_t)field;
	__builtin_memcpy(&word, field, sizeof(word) - spare_bits / 8);
	if (type == PWIRE_TYPE_FLOAT) {
		float narrow;
		double wide;

		__builtin_memcpy(&narrow, &word, sizeof(narrow));
		wide = (double)narrow;
		__builtin_memcpy(&word, &wide, sizeof(word));
	}
	return type == PWIRE_TYPE_SIGNED ? (uint64_t)((int64_t)(word << spare_bits) >> spare_bits)
	                                 : word;
}

/* A thread's stay among the probes. pwire_synchronize() supplies the barrier that this lacks. */
struct pwire_stay_ {
	struct pwire_reader *reader;
	uint64_t state_after;
};

/* Returns the first probe. A thread that cannot have a reader runs none. */
PWIRE_INLINE_ struct pwire_probe *pwire_arrive_(struct pwire_stay_ *stay,
                                                struct pwire_probe *const *probes)
{
	stay->reader = __builtin_expect(!!pwire_reader_, 1) ? pwire_reader_ : pwire_claim_reader_();
	if (__builtin_expect(!stay->reader, 0))
		return 0;

	uint64_t state = __atomic_load_n(&stay->reader->state, __ATOMIC_RELAXED);

	stay->state_after = state & 1 ? state : state + 2;
	__atomic_store_n(&stay->reader->state, state | 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return __atomic_load_n(probes, __ATOMIC_ACQUIRE);
}

PWIRE_INLINE_ void pwire_depart_(struct pwire_stay_ *stay)
{
	if (__builtin_expect(!!stay->reader, 1))
		__atomic_store_n(&stay->reader->state, stay->state_after, __ATOMIC_RELEASE);
}

/* clang-format off */

/* Runs the statement that follows for each `probe` of a list. Once to a scope. */
#define PWIRE_FOR_PROBES_(probe, list)                                                             \
	struct pwire_stay_ pwire_stay __attribute__((cleanup(pwire_depart_))) = { 0, 0 };          \
	for (struct pwire_probe *probe = pwire_arrive_(&pwire_stay, list); probe;                  \
	     probe = __atomic_load_n(&probe->next, __ATOMIC_ACQUIRE))

/* The nop has a function to itself, as clang before 17 refuses two in scopes with cleanups. */
#define PWIRE_DECLARE_(id, kind, strings, count, ...)                                              \
	static struct {                                                                            \
		struct pwire_declaration head;                                                     \
		char text[sizeof(strings)];                                                        \
	} pwire_declared_##id __attribute__((unused)) = {                                          \
		{ 0, { sizeof(strings), count, kind, { __VA_ARGS__ 0 } } }, strings                \
	};                                                                                         \
	PWIRE_INLINE_ int pwire_site_##id(void)                                                    \
	{                                                                                          \
		PWIRE_ASM_SITE_(&pwire_declared_##id, 1, on);                                      \
		return 0;                                                                          \
	on:                                                                                        \
		return 1;                                                                          \
	}

#ifdef PWIRE_USDT
#define PWIRE_USDT_TEXT_(type, name) "%c[size_" #name "]@%[word_" #name "] "
#define PWIRE_USDT_OPERANDS_(type, name)                                                           \
	, [size_##name] "n"(PWIRE_TYPE_OF_(type) == PWIRE_TYPE_SIGNED ? -8 : 8)                    \
	, [word_##name] "r"(PWIRE_WORD_OF_(type, name))
#define PWIRE_SEMAPHORE_(id)                                                                       \
	extern volatile unsigned short pwire_semaphore_##id PWIRE_PER_MODULE_;                     \
	volatile unsigned short pwire_semaphore_##id __attribute__((section(".probes"))) = 0;
#define PWIRE_IS_WATCHED_(id) pwire_semaphore_##id
#define PWIRE_FIRE_USDT_(id, provider, name, ...)                                                  \
	PWIRE_ASM_USDT_(provider, name, pwire_semaphore_##id,                                      \
	                PWIRE_EACH_(PWIRE_USDT_TEXT_, ##__VA_ARGS__),                              \
	                PWIRE_EACH_(PWIRE_USDT_OPERANDS_, ##__VA_ARGS__));                         \
	if (!pwire_event)                                                                          \
		return;
#else
#define PWIRE_SEMAPHORE_(id)
#define PWIRE_IS_WATCHED_(id) 0
#define PWIRE_FIRE_USDT_(id, provider, name, ...)
#endif

#define PWIRE_TRACEPOINT_(id, provider, name, ...)                                                 \
	PWIRE_DECLARE_(id, PWIRE_KIND_TRACEPOINT,                                                  \
	               provider ":" name PWIRE_EACH_(PWIRE_TEXT_, ##__VA_ARGS__),                  \
	               0 PWIRE_EACH_(PWIRE_ONE_MORE_, ##__VA_ARGS__),                              \
	               PWIRE_EACH_(PWIRE_TYPE_, ##__VA_ARGS__))                                    \
	PWIRE_SEMAPHORE_(id)                                                                       \
	PWIRE_HELPER_ void pwire_fire_##id(const struct pwire_event *pwire_event                   \
	                                   PWIRE_EACH_(PWIRE_PARAMETER_, ##__VA_ARGS__))           \
	{                                                                                          \
		PWIRE_FIRE_USDT_(id, provider, name, ##__VA_ARGS__)                                \
		pwire_recorder_ *pwire_record =                                                    \
			__atomic_load_n(&pwire_event->record, __ATOMIC_ACQUIRE);                   \
		if (pwire_record) {                                                                \
			const uint64_t pwire_values[] = { PWIRE_EACH_(PWIRE_WORD_, ##__VA_ARGS__)  \
			                                  0 };                                     \
			pwire_record(pwire_event, pwire_values);                                   \
			if (!__atomic_load_n(&pwire_event->probes, __ATOMIC_RELAXED))              \
				return;                                                            \
		}                                                                                  \
		PWIRE_FOR_PROBES_(pwire_next, &pwire_event->probes)                                \
			((pwire_probe_##id *)pwire_next->function)(                                \
				pwire_next->data PWIRE_EACH_(PWIRE_ARGUMENT_, ##__VA_ARGS__));     \
	}

#define PWIRE_IS_ON_(id) __builtin_expect(pwire_site_##id() || PWIRE_IS_WATCHED_(id), 0)
#define PWIRE_TRACE_(id, ...)                                                                      \
	PWIRE_STATEMENT_(if (PWIRE_IS_ON_(id))                                                     \
		pwire_fire_##id(pwire_declared_##id.head.event, ##__VA_ARGS__);)
#define PWIRE_CHANGE_(how, id, probe, data)                                                        \
	pwire_##how##_(&pwire_declared_##id.head.description,                                      \
	               (void (*)(void))PWIRE_EXACTLY_(pwire_probe_##id *, probe), data)

#define PWIRE_KEY_(id, name) PWIRE_DECLARE_(id, PWIRE_KIND_KEY, name, 0, )
#define PWIRE_KEY_IS_ON_(id) __builtin_expect(pwire_site_##id(), 0)
#define PWIRE_KEY_SET_(id, on) pwire_key_set_(&pwire_declared_##id.head.description, !!(on))

#define PWIRE_ENUM_(number, type, strings, ...) PWIRE_NUMBERED_ENUM_(number, type, strings,        \
                                                                     __VA_ARGS__)
#define PWIRE_NUMBERED_ENUM_(number, type, strings, ...)                                           \
	static const struct __attribute__((packed, aligned(4))) {                                  \
		struct pwire_description head;                                                     \
		char text[sizeof(strings)];                                                        \
		type values[PWIRE_COUNT_(type, __VA_ARGS__)];                                      \
	} pwire_enum_##number = {                                                                  \
		{ sizeof(strings) + PWIRE_COUNT_(type, __VA_ARGS__) * sizeof(type),                \
		  PWIRE_COUNT_(type, __VA_ARGS__), PWIRE_KIND_ENUM,                                \
		  { PWIRE_TYPE_OF_(type), sizeof(type) } }, strings, { __VA_ARGS__ }               \
	};                                                                                         \
	static const void *pwire_enum_entry_##number                                               \
		__attribute__((used, retain, section(PWIRE_ENUM_SECTION_))) = &pwire_enum_##number;

/* A marker has no function of its own to hold the nop. */
#if !defined(__clang__) || __clang_major__ >= 17
#define PWIRE_MARKER_IS_ON_(subject)                                                               \
	__extension__({                                                                            \
		__label__ pwire_on;                                                                \
		int pwire_is_on = 0;                                                               \
		PWIRE_ASM_SITE_(subject, 0, pwire_on);                                             \
		if (0)                                                                             \
		pwire_on:                                                                          \
			pwire_is_on = 1;                                                           \
		pwire_is_on;                                                                       \
	})
#elif defined(__OPTIMIZE__)
PWIRE_INLINE_ int pwire_marker_site_(const char *subject)
{
	PWIRE_ASM_SITE_(subject, 0, on);
	return 0;
on:
	return 1;
}
#define PWIRE_MARKER_IS_ON_(subject) pwire_marker_site_(subject)
#else
#define PWIRE_MARKER_IS_ON_(subject)                                                               \
	__extension__({                                                                            \
		PWIRE_ASM_NO_SITE_(subject);                                                       \
		pwire_marker_is_on_(&pwire_cache, subject);                                        \
	})
#endif

#define PWIRE_MARK_(subject, format, ...)                                                          \
	PWIRE_STATEMENT_(                                                                          \
		PWIRE_CACHE_(pwire_cache);                                                         \
		if (__builtin_expect(PWIRE_MARKER_IS_ON_(subject "\0" format), 0))                 \
			pwire_mark_(&pwire_cache, subject "\0" format, ##__VA_ARGS__);)

/* clang-format on */

#endif
