probewire-check(1)

@head

# DESCRIPTION

Verifies every checksum and event, and lists what is wrong. It exits 1 if the
trace is cut or damaged, or holds an error in the use of the heap.

@options

# OVERHEAD

None for the program. It reads the whole trace.

# SEE ALSO

*probewire*(1), *probewire-info*(1), _views.md_, _trace-format.md_
