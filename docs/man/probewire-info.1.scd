probewire-info(1)

@head

# DESCRIPTION

Also shows the clock, the measured cost of a probe, the events that were lost,
and what the recorder said at the time.

@options

# OVERHEAD

None for the program. It shows what a probe cost on the machine that recorded.

# SEE ALSO

*probewire*(1), *probewire-check*(1), _views.md_
