probewire-heap(1)

@head

# DESCRIPTION

Reads a trace that *probewire record --heap* wrote. A block has leaked if it was
not freed when its process ended; what libc keeps for itself is shown apart.
After *--kernel* the trace holds the kernel's allocations too.

Errors are double, unknown and mismatched frees, each with its stacks.

@options

# OVERHEAD

Recording costs the program time at each allocation and free. This command's
memory grows with the blocks that were live at once.

@figures ^Allocations

# SEE ALSO

*probewire*(1), *probewire-record*(1), _heap.md_, _leak.md_
