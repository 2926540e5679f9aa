/* macros.h: the preprocessor's part of probewire.h. Programs use none of it directly. */
#ifndef PROBEWIRE_MACROS_H
#define PROBEWIRE_MACROS_H

#pragma GCC system_header

#if defined(__cplusplus) && __cplusplus < 201703L
#error "probewire.h needs C++17 or later: add -std=c++17"
#endif

#include <probewire/abi.h>

/* clang-format off */

#define PWIRE_QUOTE_(...) #__VA_ARGS__
#define PWIRE_STRING_(...) PWIRE_QUOTE_(__VA_ARGS__)
#define PWIRE_FIRST_(first, ...) first

/* PWIRE_EACH_(M, (a, b), (c, d)) is M(a, b) M(c, d). */
#define PWIRE_EACH_(...) PWIRE_PICK_(__VA_ARGS__, TOO_MANY_FIELDS, 12, 11, 10, 9, 8, 7, 6, 5, 4,   \
                                     3, 2, 1, 0, )(__VA_ARGS__)
#define PWIRE_PICK_(M, a, b, c, d, e, f, g, h, i, j, k, l, m, count, ...) PWIRE_EACH_##count##_
#define PWIRE_EACH_0_(M)
#define PWIRE_EACH_1_(M, field) M field
#define PWIRE_EACH_2_(M, field, ...) M field PWIRE_EACH_1_(M, __VA_ARGS__)
#define PWIRE_EACH_3_(M, field, ...) M field PWIRE_EACH_2_(M, __VA_ARGS__)
#define PWIRE_EACH_4_(M, field, ...) M field PWIRE_EACH_3_(M, __VA_ARGS__)
#define PWIRE_EACH_5_(M, field, ...) M field PWIRE_EACH_4_(M, __VA_ARGS__)
#define PWIRE_EACH_6_(M, field, ...) M field PWIRE_EACH_5_(M, __VA_ARGS__)
#define PWIRE_EACH_7_(M, field, ...) M field PWIRE_EACH_6_(M, __VA_ARGS__)
#define PWIRE_EACH_8_(M, field, ...) M field PWIRE_EACH_7_(M, __VA_ARGS__)
#define PWIRE_EACH_9_(M, field, ...) M field PWIRE_EACH_8_(M, __VA_ARGS__)
#define PWIRE_EACH_10_(M, field, ...) M field PWIRE_EACH_9_(M, __VA_ARGS__)
#define PWIRE_EACH_11_(M, field, ...) M field PWIRE_EACH_10_(M, __VA_ARGS__)
#define PWIRE_EACH_12_(M, field, ...) M field PWIRE_EACH_11_(M, __VA_ARGS__)

#define PWIRE_PARAMETER_(type, name) , __typeof__(type) name
#define PWIRE_ARGUMENT_(type, name) , name
#define PWIRE_ONE_MORE_(type, name) + 1
#define PWIRE_TEXT_(type, name) "\0" #type "\0" #name
#define PWIRE_TYPE_(type, name) PWIRE_TYPE_OF_(type),
#define PWIRE_WORD_OF_(type, name) pwire_word_(&name, sizeof(name), PWIRE_TYPE_OF_(type))
#define PWIRE_WORD_(type, name) PWIRE_WORD_OF_(type, name),
#define PWIRE_CHECK_(type, name)                                                                   \
	PWIRE_ASSERT_(PWIRE_TYPE_OF_(type) != PWIRE_TYPE_NONE, "the field " #name " must be an "   \
	              "integer, enum, float, double, pointer, string or struct pwire_bytes");

#define PWIRE_INLINE_ static inline __attribute__((always_inline, unused, no_instrument_function))

#ifdef __cplusplus

#include <type_traits>

#define PWIRE_ASSERT_ static_assert
#define PWIRE_TYPE_OF_(type) pwire_type_of_<std::remove_cv_t<type>>()
#define PWIRE_EXACTLY_(type, value) static_cast<type>(value)
#define PWIRE_COUNT_(type, ...) pwire_count_(__VA_ARGS__)
#define PWIRE_CACHE_(name) struct pwire_event *&name = pwire_caches_<__COUNTER__>

extern "C++" {
template <typename T> constexpr uint8_t pwire_type_of_()
{
	if constexpr (std::is_enum_v<T>)
		return pwire_type_of_<std::underlying_type_t<T>>();
	else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(uint64_t))
		return std::is_same_v<T, bool> ? PWIRE_TYPE_BOOL
		       : std::is_signed_v<T>   ? PWIRE_TYPE_SIGNED : PWIRE_TYPE_UNSIGNED;
	else if constexpr (std::is_same_v<T, char *> || std::is_same_v<T, const char *>)
		return PWIRE_TYPE_STRING;
	else
		return std::is_pointer_v<T>                    ? PWIRE_TYPE_POINTER
		       : std::is_same_v<T, float>              ? PWIRE_TYPE_FLOAT
		       : std::is_same_v<T, double>             ? PWIRE_TYPE_DOUBLE
		       : std::is_same_v<T, struct pwire_bytes> ? PWIRE_TYPE_BYTES : PWIRE_TYPE_NONE;
}

/* A static variable inside an inline function would keep its shared object from being unloaded. */
template <int> static struct pwire_event *pwire_caches_;

template <typename... T> constexpr size_t pwire_count_(T...)
{
	return sizeof...(T);
}

template <typename F> struct pwire_at_exit_ {
	F action;
	__attribute__((always_inline)) ~pwire_at_exit_() { action(); }
};
template <typename F> pwire_at_exit_(F) -> pwire_at_exit_<F>;
}

#else

#define PWIRE_ASSERT_ _Static_assert
#define PWIRE_POINTER_CLASS_ 5
#define PWIRE_TYPE_OF_(type) _Generic(*(__typeof__(type) *)0,                                      \
	_Bool: PWIRE_TYPE_BOOL, char: (char)-1 < 0 ? PWIRE_TYPE_SIGNED : PWIRE_TYPE_UNSIGNED,      \
	signed char: PWIRE_TYPE_SIGNED, unsigned char: PWIRE_TYPE_UNSIGNED,                        \
	short: PWIRE_TYPE_SIGNED, unsigned short: PWIRE_TYPE_UNSIGNED,                             \
	int: PWIRE_TYPE_SIGNED, unsigned: PWIRE_TYPE_UNSIGNED,                                     \
	long: PWIRE_TYPE_SIGNED, unsigned long: PWIRE_TYPE_UNSIGNED,                               \
	long long: PWIRE_TYPE_SIGNED, unsigned long long: PWIRE_TYPE_UNSIGNED,                     \
	float: PWIRE_TYPE_FLOAT, double: PWIRE_TYPE_DOUBLE,                                        \
	char *: PWIRE_TYPE_STRING, const char *: PWIRE_TYPE_STRING,                                \
	struct pwire_bytes: PWIRE_TYPE_BYTES,                                                      \
	default: __builtin_classify_type(*(__typeof__(type) *)0) == PWIRE_POINTER_CLASS_           \
	         ? PWIRE_TYPE_POINTER : PWIRE_TYPE_NONE)
#define PWIRE_EXACTLY_(type, value) _Generic((value), type: (value))
#define PWIRE_COUNT_(type, ...) (sizeof((type[]){ __VA_ARGS__ }) / sizeof(type))
#define PWIRE_CACHE_(name) static struct pwire_event *name

#endif

/* C only warns of a wrong argument. An inline function may use our statics: all are alike. */
#ifdef __cplusplus
#define PWIRE_RULES_
#elif defined(__clang__)
#define PWIRE_RULES_ _Pragma("GCC diagnostic error \"-Wint-conversion\"")                          \
	_Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"")                           \
	_Pragma("GCC diagnostic ignored \"-Wstatic-in-inline\"")                                   \
	_Pragma("GCC diagnostic ignored \"-Wstatic-local-in-inline\"")
#else
#define PWIRE_RULES_ _Pragma("GCC diagnostic error \"-Wint-conversion\"")                          \
	_Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"")
#endif

#define PWIRE_STATEMENT_(...)                                                                      \
	do {                                                                                       \
		_Pragma("GCC diagnostic push")                                                     \
		_Pragma("GCC diagnostic error \"-Wformat\"") PWIRE_RULES_                          \
		__VA_ARGS__                                                                        \
		_Pragma("GCC diagnostic pop")                                                      \
	} while (0)

/* clang-format on */

/* Never called. gcc 14 checks no format under sizeof. */
void pwire_check_format_(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
