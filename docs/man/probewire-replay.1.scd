probewire-replay(1)

@head

# DESCRIPTION

Prints the calls and events of a trace, with the threads merged by time. A mark
shows a slow call: *+* from 10 us, *!* from 100 us, *#* from 1 ms, \* from 10 ms,
*@* from 100 ms and *$* from 1 s. If a signal killed a process, the stack of
each of its threads follows.

@options

# OVERHEAD

None for the program. With *--since* and *--until*, only that part of the file
is read. Speeds are in millions of calls a second.

@figures Views.*: replay

# SEE ALSO

*probewire*(1), *probewire-report*(1), _views.md_
