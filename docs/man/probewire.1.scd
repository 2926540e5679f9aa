probewire(1)

@head

*probewire* COMMAND [OPTIONS] ...

# DESCRIPTION

probewire shows what a program ran, why one call was slow and who allocated
what. It works on ordinary optimised binaries, with no rebuild and no root. It
can also attach to a running process, and as root trace the kernel.

The first form does what *probewire-record*(1) does, and then prints a short
report on standard error. Command names win: *probewire -- top* traces a program
called _top_. *probewire --version* gives the version.

# COMMANDS

@commands
@options

# VALUES

_GLOB_
	A shell pattern for a function's mangled name, or its demangled one without
	parameters. _GLOB@MODULE_ also names the file that holds it.

_T_, _TIME_
	A number with a unit: 250ns, 1.5ms, 2s.

_SIZE_
	Bytes, or a number with a unit: 64k, 8M.

# OVERHEAD

A function that is not selected is not touched, and costs nothing. Each
command's page has its own figures. These are the main ones:

@figures Calls: a call, (exact|tick)|an empty program

# EXIT STATUS

A command that runs a program exits with the program's status, which is 128+N
after signal N. It exits 125 if probewire failed or was used wrongly, 126 if the
program cannot run, and 127 if it was not found. With *-p* it exits 0 after a
clean detach.

Other commands exit 0, 1 on failure, and 2 on wrong usage.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	Servers to ask for the symbols of stripped files. Without it, none is asked.

*NO_COLOR*
	Turns colour off.

*PAGER*
	Shows long output on a terminal (*less*). An empty one turns that off.

*TMPDIR*
	Holds a copy of a trace that comes through a pipe.

# FILES

_probewire.trace_
	The trace that commands write and read by default. The one before it is kept
	as _probewire.trace.old_.

_share/doc/probewire_
	Under the prefix of the installation: the full manual. The _.md_ files that
	these pages name are in its folder _docs_.

# SEE ALSO

*probewire*(7) for the library, _limits.md_
