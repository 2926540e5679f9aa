pwire_mark(3)

# NAME

pwire_mark, pwire_span_begin, pwire_span_end, PWIRE_SPAN, pwire_counter - events
with no declaration

# SYNOPSIS

```
#include <probewire/probewire.h>

pwire_mark(provider, name, "format", argument, ...);

pwire_span_begin(provider, name);
pwire_span_end(provider, name);
PWIRE_SPAN(provider, name);

pwire_counter(provider, name, value);
```

# DESCRIPTION

*pwire_mark*() records its arguments in binary, and they are formatted when the
trace is read. The format is a string literal as for *printf*(3), and one that
does not suit the arguments does not compile. It takes up to 12 arguments, and
no *%n*, wide characters or numbered arguments; the recorder reports a marker
that has any. A *long double* is kept as a *double*.

A span begins and ends on one thread, and may nest in itself. In C++,
*PWIRE_SPAN*() begins one that ends with its scope.

*pwire_counter*() records the present value of a signed 64-bit integer.

These go to a recorder only, and take no probes.

# OVERHEAD

Off: a nop of five bytes, or a call under clang before 17 at *-O0*. Recorded: one
read of the clock and a copy of the arguments. *scripts/bench events* measures
that as the CPU time of a loop.

# SEE ALSO

*probewire*(7), *pwire_trace*(3)
