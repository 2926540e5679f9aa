probewire-hist(1)

@head

# DESCRIPTION

The probes add to histograms in place, so there is no trace and memory does not
grow with time. A _SPEC_ gives the histogram _NAME_, of the time from _X_ (by
default the function _NAME_) to _Y_ (by default the return of _X_), and
_GAP-NAME_, of the time from each end to the next start on that thread. Each
power of two splits into 2^_B_ slots, by default 8.

It starts a program, attaches to one with *-p*, or with *--kernel* measures the
kernel's functions and tracepoints, which needs root.

@options

# OVERHEAD

A function that no _SPEC_ names is not touched.

@figures hist(?!ograms)

# SEE ALSO

*probewire*(1), *probewire-top*(1), *pwire_hist_new*(3), _hist.md_, _fleet.md_,
_attach.md_, _kernel.md_
