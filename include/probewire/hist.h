/*
 * hist.h: histograms that a program fills itself. See pwire_hist_new(3).
 *
 * They need no recorder, and `probewire hist` shows them too. All functions are thread-safe.
 * pwire_hist_record() takes no lock, keeps errno and may run in a signal handler. NULL stands for a
 * histogram that ignores everything, so a failure to make one need not be handled.
 */
#ifndef PROBEWIRE_HIST_H
#define PROBEWIRE_HIST_H

#include <probewire/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pwire_hist;

enum pwire_unit {
	PWIRE_UNIT_NONE,
	PWIRE_UNIT_NS
};

struct pwire_hist_slot {
	uint64_t lowest, highest; /* the values that fall into it */
	uint64_t count;
	uint64_t average; /* exact, to the nearest whole number */
};

/* No histogram has more slots than this. */
#define PWIRE_HIST_MAX_SLOTS 1920

#ifndef PWIRE_DISABLE

/*
 * Each power of two splits into 2^bits slots, for up to 5 bits. NULL on failure: see pwire_error().
 */
PWIRE_API struct pwire_hist *pwire_hist_new(const char *name, unsigned bits, enum pwire_unit unit);

/* Nothing else may be using it. */
PWIRE_API void pwire_hist_delete(struct pwire_hist *hist);

PWIRE_API void pwire_hist_record(struct pwire_hist *hist, uint64_t value);

/* While it is stopped it ignores values. A new one is started. */
PWIRE_API void pwire_hist_start(struct pwire_hist *hist);
PWIRE_API void pwire_hist_stop(struct pwire_hist *hist);

/* Makes pwire_hist_read() forget the values so far. What `probewire hist` shows keeps them. */
PWIRE_API void pwire_hist_reset(struct pwire_hist *hist);

/* Returns how many slots are not empty, and writes the lowest `room` of those, in order. */
PWIRE_API size_t pwire_hist_read(struct pwire_hist *hist, struct pwire_hist_slot *slots,
                                 size_t room);

#else

#define pwire_hist_new(name, bits, unit)                                                           \
	((void)(name), (void)(bits), (void)(unit), (struct pwire_hist *)0)
#define pwire_hist_delete(hist) ((void)(hist))
#define pwire_hist_record(hist, value) ((void)(hist), (void)(value))
#define pwire_hist_start(hist) ((void)(hist))
#define pwire_hist_stop(hist) ((void)(hist))
#define pwire_hist_reset(hist) ((void)(hist))
#define pwire_hist_read(hist, slots, room) ((void)(hist), (void)(slots), (void)(room), (size_t)0)

#endif

#ifdef __cplusplus
}
#endif

#endif
