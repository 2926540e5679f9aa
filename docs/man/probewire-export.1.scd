probewire-export(1)

@head

# DESCRIPTION

The HTML report is one file that needs no server or network. Perfetto, Chrome,
CSV and CTF are timelines; folded and pprof are profiles, of calls or of
allocations; heaptrack is for that tool's viewers.

@options

# OVERHEAD

None for the program. Speeds are in millions of calls a second.

@figures Views.*: (?!report|replay)

# SEE ALSO

*probewire*(1), _export.md_
