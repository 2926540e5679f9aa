probewire-report(1)

@head

# DESCRIPTION

Sums up a trace: for each function its calls, total and self time, and the
percentiles of its durations. Times are wall clock, less the measured cost of
the probes. Recursion counts once in a total.

@options

# OVERHEAD

None for the program. Speeds are in millions of calls a second.

@figures Views.*: report|memory on a billion

# SEE ALSO

*probewire*(1), *probewire-replay*(1), *probewire-diff*(1), _views.md_
