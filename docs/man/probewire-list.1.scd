probewire-list(1)

@head

# DESCRIPTION

Lists the functions and events that *record* would trace with the same options.
Each function has the method by which it is patched, or the reason why it cannot
be. The program is not run, and with *-p* the process is not touched.

@options

# OVERHEAD

None for the program. The command does the same analysis as *record* does before
a program starts:

@figures start-up with all

# SEE ALSO

*probewire*(1), *probewire-record*(1), _sites.md_, _kernel.md_
