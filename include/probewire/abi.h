/*
 * abi.h: what the macros of probewire.h compile into a program, and what they call.
 * Programs use none of it directly. The layouts are fixed for as long as the soname is.
 */
#ifndef PROBEWIRE_ABI_H
#define PROBEWIRE_ABI_H

#include <stddef.h>
#include <stdint.h>

#define PWIRE_API __attribute__((visibility("default")))

#define PWIRE_MAX_FIELDS 12

#define PWIRE_SITE_SECTION_ "pwire_sites"
#define PWIRE_ENUM_SECTION_ "pwire_enums"
#define PWIRE_HELPER_SECTION_ "pwire_text"
#define PWIRE_NOTRACE_SECTION_ "pwire_notrace"

#ifdef __cplusplus
extern "C" {
#endif

/* The type of a field that holds an array of bytes. */
struct pwire_bytes {
	const void *data;
	size_t size;
};

/* Every field travels as one 64-bit word. These numbers are also the trace file's. */
enum pwire_type {
	PWIRE_TYPE_NONE,
	PWIRE_TYPE_UNSIGNED,
	PWIRE_TYPE_SIGNED,
	PWIRE_TYPE_BOOL,
	PWIRE_TYPE_POINTER,
	PWIRE_TYPE_FLOAT, /* widened to a double */
	PWIRE_TYPE_DOUBLE,
	PWIRE_TYPE_STRING, /* the word points to it, or is 0 */
	PWIRE_TYPE_BYTES,  /* the word points to a struct pwire_bytes */
	PWIRE_TYPE_TEXT    /* the same, for text that need not be terminated */
};

/* Letters, so that the preprocessor can put one in front of a name. */
enum pwire_kind {
	PWIRE_KIND_TRACEPOINT = 't',
	PWIRE_KIND_MARKER = 'm',
	PWIRE_KIND_SPAN_BEGIN = 'b',
	PWIRE_KIND_SPAN_END = 'e',
	PWIRE_KIND_COUNTER = 'c',
	PWIRE_KIND_KEY = 'k',
	PWIRE_KIND_ENUM = 'n',
	PWIRE_KIND_USDT = 'u'
};

/*
 * `size` bytes of terminated strings follow: "provider:name", and then each field's type and name,
 * or a marker's format. An enum has its type, its labels with commas between them, and then
 * `count` values of `types[0]`, each `types[1]` bytes wide, which end at `size`.
 */
struct pwire_description {
	uint32_t size;
	uint16_t count;
	uint16_t kind;
	uint8_t types[PWIRE_MAX_FIELDS + 4];
};

struct pwire_probe {
	struct pwire_probe *next;
	void (*function)(void);
	void *data;
};

/* `values` has a word for each field, and one to spare. */
struct pwire_event;
typedef void pwire_recorder_(const struct pwire_event *event, const uint64_t *values);

/* One for each name in a process. It is never freed. */
struct pwire_event {
	pwire_recorder_ *record; /* may become NULL at any time */
	struct pwire_probe *probes;
};

/* One for each translation unit that uses a tracepoint or key. */
struct pwire_declaration {
	struct pwire_event *event;
	struct pwire_description description;
};

/* One for each nop. Each distance counts from its own field. */
struct pwire_site {
	int32_t code;    /* 0 if there is no nop: the site asks the library instead */
	int32_t target;  /* where it jumps when it is on */
	int32_t subject; /* a declaration, or else "Kprovider:name\0format" for the kind K */
	uint32_t is_declared;
	struct pwire_event *event;
};

/* One for each executable or shared object. */
struct pwire_module {
	struct pwire_site *sites, *sites_end;
	const struct pwire_description *const *enums, *const *enums_end;
	struct pwire_module *next;
	uintptr_t is_added;
};

/* Odd while its thread runs probes, and never the same twice. */
struct pwire_reader {
	uint64_t state;
};

PWIRE_API extern __thread struct pwire_reader *pwire_reader_
	__attribute__((tls_model("initial-exec")));
PWIRE_API struct pwire_reader *pwire_claim_reader_(void);

PWIRE_API void pwire_add_module_(struct pwire_module *module);
PWIRE_API void pwire_remove_module_(struct pwire_module *module);

PWIRE_API int pwire_register_(const struct pwire_description *tracepoint, void (*probe)(void),
                              void *data);
PWIRE_API int pwire_unregister_(const struct pwire_description *tracepoint, void (*probe)(void),
                                void *data);
PWIRE_API int pwire_key_set_(const struct pwire_description *key, int on);

/* `cache` is the site's own, and starts as NULL. */
PWIRE_API int pwire_marker_is_on_(struct pwire_event **cache, const char *subject);
PWIRE_API void pwire_mark_(struct pwire_event **cache, const char *subject, ...);

#ifdef __cplusplus
}
#endif

#endif
