probewire-record(1)

@head

# DESCRIPTION

Traces every function of the executable and of its shared objects outside the
system's library folders, their calls into system libraries, and every probewire
tracepoint, in all threads and descendant processes. With any of *-f*, *-e* and
*--heap* it traces only what those name.

The program keeps its streams, signals and exit status. The trace holds its own
symbols, and stays readable if the program crashes or probewire is killed.

With *-p* it attaches to a running process, until Ctrl-C or *--duration*, and then
restores its code and exits 0. That needs the rights of a debugger.

With *--flight* or *--trigger* it writes no file until a slow call, a crash,
*pwire_snapshot*(3) or *probewire ctl snapshot* saves the newest events.

With *--kernel* the kernel's functions and events appear in the same trace. That
needs root.

*probewire-ctl*(1) changes what is traced meanwhile.

@options

# OVERHEAD

A function that is not selected is not touched. *--depth*, *--min-time* and
*--under* make the trace smaller, but the calls no cheaper.

@figures ^Calls|^Start-up|^Attaching|[Kk]ernel|^Allocations: (a malloc|bytes)

# SEE ALSO

*probewire*(1), *probewire-list*(1), *probewire-report*(1), _record.md_,
_events.md_, _heap.md_, _arguments.md_, _waits.md_, _attach.md_, _flight.md_, _kernel.md_,
_control.md_
