probewire-top(1)

@head

# DESCRIPTION

Times every function that *record* would trace, or those that *-f* selects: in a
program that it starts, in a running one with *-p*, or with *--kernel* in the
kernel.

The keys *r*, *c*, *t*, *s*, *p* and *n* sort by rate, calls, total, self, p99
and name. The arrows select a function, and Enter opens its histogram. *z* starts
counting from zero, and *q* leaves, ending a program that *top* started.

@options

# OVERHEAD

Each call of a selected function adds to a histogram, as under *hist*:

@figures a call under hist

# SEE ALSO

*probewire*(1), *probewire-hist*(1), _hist.md_
