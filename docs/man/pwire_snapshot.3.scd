pwire_snapshot(3)

# NAME

pwire_snapshot - have the flight recorder save what led up to now

# SYNOPSIS

```
#include <probewire/probewire.h>

int pwire_snapshot(void);
```

# DESCRIPTION

Under *probewire record --flight*, this has the events in memory saved as a
trace, with those that came just before the call. It does not wait for the file,
and the program may exit right after it. Calls that come close together share a
snapshot, and *--snapshots* limits their number. Each fires the tracepoint
*pwire:snapshot*; to leave the reason in the trace too, use *pwire_mark*(3) first.

It is async-signal-safe and keeps _errno_.

# RETURN VALUE

0, or *-ESRCH* if no flight recorder is tracing the process. *pwire_error*() is
not set.

# OVERHEAD

A nop and a test with no recorder. With one, an atomic exchange and at most one *futex*(2)
call.

# SEE ALSO

*probewire*(7)
