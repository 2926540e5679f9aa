/*
 * tracepoint.h: how the library, the runtime and the recorder agree on a program's events.
 *
 * When a module is loaded, its copy of the library hands the runtime a tap for each new event. The
 * runtime sends their descriptions to the recorder, which answers with an id and an action.
 */
#pragma once

#include <probewire/abi.h>
#include <stdbool.h>

#include "protocol/rules.h"

enum {
	MAX_LABELS = 1 << 16,
	MAX_EVENT_TYPES = 1 << 16,
	MAX_FIELD_SIZE = 4096, /* a longer string or array is cut */
	MAX_FIELDS_SIZE = 12 << 10,
};

static inline size_t description_size(const struct pwire_description *description)
{
	return sizeof(*description) + description->size;
}

static inline const char *description_text(const struct pwire_description *description)
{
	return (const char *)(description + 1);
}

static inline bool type_has_data(unsigned type)
{
	return type >= PWIRE_TYPE_STRING;
}

/*
 * The payload of a DATA_FIELDS is a word for each field, and then the data of those that have any.
 * Their word is the size of that, shifted past these flags.
 */
enum {
	FIELD_IS_NULL = 1,
	FIELD_IS_CUT = 2,
	FIELD_IS_UNREADABLE = FIELD_IS_NULL | FIELD_IS_CUT, /* the data is then its address */
	FIELD_SIZE_SHIFT = 2,
};

/* What the runtime does when an event fires. */
enum tap_action {
	TAP_IGNORE,
	TAP_RECORD,
	TAP_POOL_ALLOC, /* these two become heap events */
	TAP_POOL_FREE,
	TAP_RECORD_WITH_STACK,
	TAP_ACTIONS
};

struct tap_answer {
	uint32_t action;
	uint32_t id; /* the action's to use; for TAP_RECORD, that of the event's type */
};

#define TAP_OWNER_MAGIC UINT64_C(0x70776972656c6931)

/* One for each copy of the library. A runtime that is loaded later finds it through any site. */
struct tap_owner {
	uint64_t magic;        /* changes with anything in this header */
	_Atomic uint32_t lock; /* see patch/lock.h. Whoever holds it may switch sites */
	const struct runtime_link *runtime; /* or NULL */
};

struct tap {
	struct pwire_event event; /* first. The runtime sets `record`, unless it is ignored */
	const struct pwire_description *description;
	uint32_t id; /* these two are the runtime's */
	uint64_t word;
	struct tap_owner *owner;
	bool is_on;      /* its sites jump */
	bool is_offered; /* to the recorder */
};

/* What the runtime exports to the library. Its name changes with anything in this header. */
struct runtime_link {
	void (*subscribe)(struct tap *const *taps, size_t count);
	/* Tells the user of a site that could not be switched on, by its enum patch_result. */
	void (*count_failure)(unsigned result);
	/* NULL unless the session shows histograms. */
	struct meter *(*open_histogram)(const struct histogram_request *request);
	void (*record_value)(struct meter *meter, uint64_t value);
	bool (*ask_for_snapshot)(void);
};

extern const struct runtime_link pwire_runtime_1 __attribute__((weak, visibility("default")));
