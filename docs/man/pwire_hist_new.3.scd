pwire_hist_new(3)

# NAME

pwire_hist_new, pwire_hist_record, pwire_hist_start, pwire_hist_stop,
pwire_hist_reset, pwire_hist_read, pwire_hist_delete - histograms of any value

# SYNOPSIS

```
#include <probewire/probewire.h>

struct pwire_hist *pwire_hist_new(const char *name, unsigned bits,
                                  enum pwire_unit unit);
void pwire_hist_record(struct pwire_hist *hist, uint64_t value);
void pwire_hist_start(struct pwire_hist *hist);
void pwire_hist_stop(struct pwire_hist *hist);
void pwire_hist_reset(struct pwire_hist *hist);
size_t pwire_hist_read(struct pwire_hist *hist,
                       struct pwire_hist_slot *slots, size_t room);
void pwire_hist_delete(struct pwire_hist *hist);
```

# DESCRIPTION

*pwire_hist_new*() makes a histogram in which each power of two splits into
2^_bits_ slots, for _bits_ from 0 to 5. _name_ has 1 to 255 bytes. _unit_ is
*PWIRE_UNIT_NS* for times and *PWIRE_UNIT_NONE* otherwise.

*pwire_hist_record*() adds a value, unless *pwire_hist_stop*() has been called
and *pwire_hist_start*() not since. It takes no lock, keeps _errno_, and may run
in a signal handler. The other functions are thread-safe, but nothing may use a
histogram while it is being deleted.

*pwire_hist_read*() writes up to _room_ of the slots that have had values since
the last *pwire_hist_reset*(), in rising order. Each has _lowest_, _highest_,
_count_ and _average_. *PWIRE_HIST_MAX_SLOTS* is always enough room.

A histogram needs no recorder, and a forked child gets a copy. *probewire hist*
shows the sum of all that have one name, whatever is reset or deleted.

# RETURN VALUE

*pwire_hist_new*() returns NULL and sets _errno_ to *EINVAL* or *ENOMEM* on
failure. Every function takes NULL as a histogram that stays empty.
*pwire_hist_read*() returns how many slots there are, which may exceed _room_.

# OVERHEAD

Recording reads no clock and uses no locked instruction: each CPU has counts of
its own. Under *probewire hist* each value is added twice. _scripts/bench
hist-values_ measures it; _docs/performance.md_ has the figure.

# SEE ALSO

*probewire*(7)
