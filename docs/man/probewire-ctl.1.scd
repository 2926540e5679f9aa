probewire-ctl(1)

@head

# DESCRIPTION

Gives one command to a running *record*, *hist* or *top*, and prints the answer.
Commands switch tracing on and off, choose functions, events and histograms, and
save snapshots. *help* lists those that the session takes.

It returns once every traced process has changed. A command that is refused
changes nothing, and exits 1. Only the user who started the tracing, and root,
may give one.

@options

# OVERHEAD

A session that gets no command pays nothing for being able to take one. While
tracing is off, or a function is filtered out, its code is the program's own
again.

# SEE ALSO

*probewire*(1), *probewire-record*(1), *probewire-mount*(1), _control.md_
